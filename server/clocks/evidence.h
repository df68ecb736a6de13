#pragma once

#include <vector>

#include "server/clocks/precedence.h"
#include "server/derive/clock_error.h"
#include "server/store/trace.h"

namespace rankscope {

/// What cannot be true. Fewer backward messages count as better, before fewer broken collectives.
struct Contradictions {
  std::uint64_t backward_messages = 0;
  std::uint64_t broken_collectives = 0;  ///< A member leaves before another has entered.

  bool none() const { return backward_messages == 0 && broken_collectives == 0; }
  auto operator<=>(const Contradictions&) const = default;
};

/// What messages and synchronising collectives say about clocks. Its size depends on the number of
/// processes alone.
struct ClockEvidence {
  Contradictions contradictions;
  /// For each clock and each stretch of its time, those into it and out of it that have the least room.
  std::vector<Precedence> tightest;
  std::vector<std::uint64_t> counts;      ///< By clock: the messages and collectives that bear on it.
  Time quickest_collective = kTimeLimit;  ///< The shortest that any member spent in one.
};

/// For each clock, when its tracks were recorded. Never empty.
std::vector<Interval> clock_spans(const Trace& trace);

/// Whether a member leaves a synchronising collective before another has entered, as recorded.
bool has_broken_collective(Executor& executor, const Trace& trace);

/// Scans the whole trace as if `errors`, one for each clock, had been taken away.
ClockEvidence gather_evidence(Executor& executor, const Trace& trace, const std::vector<Interval>& spans,
                              const std::vector<ClockError>& errors);

}  // namespace rankscope
