#pragma once

#include <memory>
#include <vector>

#include "server/query/query.h"

namespace rankscope {

/// The steps of a program whose tracer records only its communication.
///
/// Processes differ in their calls, and one without work shows no steps at all. So the steps are found on one
/// busy process, and its times divide the whole run.
struct CallPeriod {
  ProcessId process = kNone;
  FunctionId last_call = kNone;  ///< Of a usual step,
  std::uint32_t calls = 0;       ///< which has this many.
  std::vector<Time> bounds;      ///< Step n lasts from bound n to the next, by the clock of `process`.

  std::uint64_t steps() const { return bounds.size() - 1; }
};

/// Null unless a period is clear. Worked out once for each open trace, from at most three tracks.
std::shared_ptr<const CallPeriod> call_period(Query& query);

}  // namespace rankscope
