#pragma once

#include "server/diagnose/finding.h"

namespace rankscope {

/// Runs every detector, merges the findings that have one cause, and keeps those that matter, costliest
/// first. Beside a culprit, a loss without a known cause goes to `notes`.
std::vector<Finding> rank_findings(const Evidence& evidence, std::vector<std::string>& notes);

/// The function in which most of a finding's waiters wait, if its time can hold the whole cost. Otherwise
/// kNone.
FunctionId waiting_function(const Evidence& evidence, const Finding& finding);

}  // namespace rankscope
