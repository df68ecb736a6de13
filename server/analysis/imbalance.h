#pragma once

#include <span>
#include <vector>

#include "server/analysis/loads.h"

namespace rankscope {

/// A function in which one track spends more time than its peers, as seen from times alone.
struct Imbalance {
  TrackId track = kNone;
  FunctionId function = kNone;
  bool is_straggler = false;  ///< It stands out, and is not just the top of a wide spread.
  Time own = 0;
  Time median = 0;              ///< Of its peers.
  Time lost = 0;                ///< What its peers would wait if they had to.
  FunctionId waits_in = kNone;  ///< Where they wait more than it does.
};

/// Compares main threads with each other, other threads with those of the same role, and the GPUs of
/// processes. `loads` are those of the subject's tracks, sorted. Most time lost first.
std::vector<Imbalance> find_imbalances(Query& query, const Subject& subject, std::span<const Load> loads,
                                       Time runtime);

}  // namespace rankscope
