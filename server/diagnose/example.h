#pragma once

#include "server/diagnose/finding.h"

namespace rankscope {

/// The delay that shows a finding best: the worst of those in the function and the process that it names.
/// If the culprit is known and runs that function at all, it does so within the stretch.
Delay example_of(const Evidence& evidence, const Finding& finding);

}  // namespace rankscope
