#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/analysis/causes.h"
#include "server/analysis/imbalance.h"

namespace rankscope {

struct Finding {
  enum class Kind {
    late_sender,
    late_receiver,
    wait_at_collective,
    straggler,
    load_imbalance,
    slow_iteration
  };

  Kind kind = Kind::straggler;
  TrackId track = kNone;
  FunctionId function = kNone;
  FunctionId waits_in = kNone;
  Charge charge;           ///< If the loss is estimated from times, its intervals are the whole window.
  Time passed_on = 0;      ///< The part of the loss that reached the waiters through other processes.
  bool measured = true;    ///< From messages and collectives.
  bool scattered = false;  ///< There is no main cause; `track` only has the largest part.
  std::size_t more_culprits = 0;
  Time own = 0;     ///< The track's time in the function, if it was compared,
  Time median = 0;  ///< and that of its peers.
  std::string iteration;
};

/// Weighs waits and times together, and keeps what matters.
std::vector<Finding> weigh_evidence(const Trace& trace, const Causes& causes,
                                    std::span<const Imbalance> imbalances, Interval window,
                                    const Efficiency& run);

/// An imbalance between the main threads' total work, for when no single function shows one.
std::optional<Finding> overall_imbalance(const Trace& trace, std::span<const Load> loads, Interval window,
                                         double capacity);

/// Whether they blame one function of one process.
bool have_one_cause(const Trace& trace, const Finding& a, const Finding& b);

/// Costliest first.
void rank_findings(std::vector<Finding>& findings);

std::string_view kind_name(Finding::Kind kind);

/// One plain sentence.
std::string describe(const Trace& trace, const Finding& finding);

}  // namespace rankscope
