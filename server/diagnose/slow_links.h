#pragma once

#include <set>
#include <span>

#include "server/diagnose/causes.h"

namespace rankscope {

/// A process whose transfers, with all partners or with some, take far longer than others of their size.
struct SlowLinks {
  ProcessId process = kNone;
  std::set<ProcessId> partners;
  Time time = 0;   ///< Of the slow transfers,
  Time usual = 0;  ///< and what they would take elsewhere.
};

/// None where slow transfers are common, as between hosts, or come and go, as under contention.
/// What is left of a clock's error makes one direction look slow, so with `doubts_clocks` both must be.
std::vector<SlowLinks> find_slow_links(std::span<const TimedTransfer> transfers, std::size_t processes,
                                       bool doubts_clocks);

}  // namespace rankscope
