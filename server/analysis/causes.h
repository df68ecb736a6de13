#pragma once

#include <map>
#include <tuple>

#include "server/analysis/waits.h"
#include "server/query/subject.h"

namespace rankscope {

/// Why some tracks waited, and where.
struct Cause {
  TrackId track = kNone;        ///< Whose work was late: the culprit, or another track of its process.
  FunctionId function = kNone;  ///< kNone: outside all recorded calls.
  FunctionId waits_in = kNone;
  WaitKind kind = WaitKind::late_sender;
  bool inherited = false;  ///< It was late because it had waited itself. Then there is no function.

  auto operator<=>(const Cause&) const = default;
};

/// The waits that are charged to something.
struct Charge {
  struct Example {
    Time wait = 0;
    Interval stretch;
    TrackId waiter = kNone;
  };

  Time lost = 0;
  Time lateness = 0;   ///< How late the culprit came, summed over the occasions,
  Time stretches = 0;  ///< and how long it had been since it last met the waiter.
  Interval hull = kEmptyHull;
  Example longest;

  void add(const Charge& more);
};

struct Causes {
  std::map<Cause, Charge> charges;
  std::uint64_t backward_messages = 0;
  std::uint64_t backward_collectives = 0;
  ClockViolations violations;

  void merge(Causes&& more);
  auto fields() { return std::tie(charges, backward_messages, backward_collectives, violations); }
};

/// Charges each wait of the subject's tracks to the work that made its culprit late.
Causes find_causes(Query& query, const Subject& subject);

}  // namespace rankscope
