#pragma once

#include "server/diagnose/account.h"
#include "server/diagnose/delay.h"

namespace rankscope {

/// A message whose time under way is known.
struct TimedTransfer {
  ProcessId sender = kNone;
  ProcessId receiver = kNone;
  std::uint64_t bytes = 0;
  Time time = 0;
  bool shares_call = false;  ///< With others, any of which may have been the slow one.

  auto operator<=>(const TimedTransfer&) const = default;
};

/// What the dependencies say of the time that an account has as lost.
struct Causes {
  std::vector<Delay>
      delays;  ///< They add up to the measured waiting, the threads' rest and the GPUs' idling.
  std::vector<TimedTransfer> transfers;  ///< All of them, or an even sample.
};

/// Settles a measured account, and finds its causes.
Causes find_causes(Query& query, const Question& question, Account& account);

/// The settled account alone. For a short window it costs only what lies in that.
Account account_of(Query& query, const Question& question, const std::vector<TrackId>& mains);

/// False where the clocks contradict too many dependencies even after their correction.
bool are_waits_usable(const Trace& trace, const ProcessClocks& clocks);

}  // namespace rankscope
