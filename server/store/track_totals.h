#pragma once

#include "server/store/totals.h"
#include "server/store/trace.h"

namespace rankscope {

/// Adds what a track spent in a window, from a few kept totals and two short scans.
/// `check` is called often during long scans, and may throw.
void add_track_totals(const Trace& trace, TrackId track, Interval window, TotalsAccumulator& totals,
                      const std::function<void()>& check);

}  // namespace rankscope
