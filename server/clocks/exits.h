#pragma once

#include <span>
#include <vector>

#include "server/derive/clock_error.h"
#include "server/store/trace.h"

namespace rankscope {

/// For each clock, by how much its process still leaves synchronising collectives after the others once
/// `errors` are taken away; 0 where that is no more than its exits vary. A clock can be far off without
/// contradicting anything, if its process is never the last to arrive.
std::vector<Time> late_exits(const Trace& trace, std::span<const ClockError> errors);

}  // namespace rankscope
