#pragma once

#include "server/clocks/evidence.h"

namespace rankscope {

struct ClockEstimate {
  ClockErrors errors;
  Contradictions before;
  Contradictions after;                 ///< Never worse than before.
  std::vector<std::uint64_t> evidence;  ///< By the process's place in the trace's list.
};

/// Finds no error where nothing is contradicted. The same for any number of ranks.
///
/// A scan keeps only the precedences that are tightest under the estimate so far. The next estimate meets
/// those of all scans, so a few scans find the ones that matter.
ClockEstimate estimate_clocks(Executor& executor, const Trace& trace);

}  // namespace rankscope
