#pragma once

#include <cstdint>

#include "server/derive/clock_error.h"
#include "server/query/query.h"

namespace rankscope {

/// How the analyses read each process's clock. Without a contradiction, all are taken as recorded. Packable.
struct ProcessClocks {
  ClockErrors errors;
  Time spread = 0;                   ///< No clock is off by more.
  ProcessId farthest = kNone;        ///< The one that is off by that much.
  std::uint64_t contradictions = 0;  ///< Backward messages and broken collectives, as recorded,
  std::uint64_t left = 0;            ///< and after the correction.

  Time corrected(ProcessId process, Time recorded) const {
    return spread == 0 ? recorded : errors.of(process).corrected(recorded);
  }
  /// What the clock of `process` showed at a corrected time.
  Time recorded(ProcessId process, Time corrected) const {
    if (spread == 0) return corrected;
    const ClockError error = errors.of(process);
    return std::clamp(corrected + error.ahead_at(corrected + error.ahead_at(corrected)), -kTimeLimit,
                      kTimeLimit);
  }
  /// What the clock of `to` showed when that of `from` showed `time`.
  Time convert(ProcessId from, ProcessId to, Time time) const {
    return from == to ? time : recorded(to, corrected(from, time));
  }

  auto fields() { return std::tie(errors, spread, farthest, contradictions, left); }
};

/// Worked out once for each open trace.
ProcessClocks process_clocks(Query& query);

}  // namespace rankscope
