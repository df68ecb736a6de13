#pragma once

#include "server/store/totals.h"
#include "server/store/trace.h"

namespace rankscope {

/// The records of a track's whole group `number` of 2^k blocks; empty if they were not kept. `directory` is
/// the layout's `totals_offset` for ContextTotal records, or its `longest_offset` for LongestCall records.
std::string_view kept_group(const Trace& trace, const StepSource& steps, std::uint64_t directory, int k,
                            std::uint64_t number);

/// Adds what a track spent in a window, from a few kept totals and two short scans.
/// `check` is called often during long scans, and may throw.
void add_track_totals(const Trace& trace, TrackId track, Interval window, TotalsAccumulator& totals,
                      const std::function<void()>& check);

}  // namespace rankscope
