#pragma once

#include <span>

#include "server/fit/call_times.h"
#include "server/fit/overhead.h"

namespace rankscope {

struct PiecewiseFit {
  Overhead overhead;
  std::vector<bool> outliers;  ///< By point: whether it was left out.
};

/// Fits lines to runs of the points' medians, minimising relative errors. Requires two points or more, by
/// rising size. `resolution` is the clock's. O(n^3).
///
/// Every pair of points proposes a line. A point costs its squared distance in units of the noise, up to a
/// cap, and a piece costs more than two capped points, so outliers neither bend a line nor get their own.
/// Dynamic programming finds the cheapest runs, which least squares then refines.
PiecewiseFit fit_pieces(std::span<const SizePoint> points, Time resolution);

}  // namespace rankscope
