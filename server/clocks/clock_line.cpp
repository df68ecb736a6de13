#include "server/clocks/clock_line.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace rankscope {
namespace {

using Bounds = std::span<const ErrorBound>;

/// The highest offset of a line with this slope that stays below all of them.
double highest_offset(Bounds ceilings, double slope) {
  double offset = HUGE_VAL;
  for (const ErrorBound bound : ceilings) offset = std::min(offset, bound.error - slope * bound.place);
  return offset;
}

double lowest_offset(Bounds floors, double slope) {
  double offset = -HUGE_VAL;
  for (const ErrorBound bound : floors) offset = std::max(offset, bound.error - slope * bound.place);
  return offset;
}

/// Where a concave function is greatest between -limit and limit.
template <class Function>
double summit(double limit, Function function) {
  constexpr double kPrecision = 0.25;
  constexpr int kMostSteps = 120;
  double low = -limit;
  double high = limit;
  for (int step = 0; step < kMostSteps && high - low > kPrecision; ++step) {
    const double left = low + (high - low) / 3;
    const double right = high - (high - low) / 3;
    const double rise = function(right) - function(left);
    if (rise >= 0) low = left;
    if (rise <= 0) high = right;
  }
  return (low + high) / 2;
}

/// The lowest ceiling in each eighth of the span, as seen from a line with this slope.
std::vector<ErrorBound> lowest_ceilings(Bounds ceilings, double slope) {
  constexpr std::size_t kParts = 8;
  std::array<const ErrorBound*, kParts> lowest{};
  for (const ErrorBound& bound : ceilings) {
    const auto stretch =
        static_cast<std::size_t>(std::clamp<double>((bound.place + 1) / 2 * kParts, 0, kParts - 1));
    const ErrorBound*& kept = lowest.at(stretch);
    if (kept == nullptr || bound.error - kept->error < slope * (bound.place - kept->place)) kept = &bound;
  }
  std::vector<ErrorBound> found;
  for (const ErrorBound* bound : lowest) {
    if (bound != nullptr) found.push_back(*bound);
  }
  return found;
}

/// The median height of the lowest ceilings above the line that touches them with this slope.
double roughness(Bounds ceilings, double slope) {
  const ClockLine line{highest_offset(ceilings, slope), slope};
  std::vector<double> heights;
  for (const ErrorBound bound : lowest_ceilings(ceilings, slope))
    heights.push_back(bound.error - line.at(bound.place));
  std::ranges::sort(heights);
  return heights[heights.size() / 2];
}

/// The slope of the line that lies closest under the ceilings, if it lies far closer than a level one.
double evident_slope(Bounds ceilings, double steepest) {
  constexpr std::size_t kFewestParts = 5;
  constexpr double kClearGain = 4;
  const std::vector<ErrorBound> lowest = lowest_ceilings(ceilings, 0);
  if (lowest.size() < kFewestParts) return 0;
  const double middle = (lowest.front().place + lowest.back().place) / 2;
  const double slope =
      summit(steepest, [&](double tried) { return highest_offset(ceilings, tried) + tried * middle; });
  return kClearGain * roughness(ceilings, slope) < roughness(ceilings, 0) ? slope : 0;
}

}  // namespace

ClockLine line_between(Bounds floors, Bounds ceilings, std::optional<double> latency, SlopeLimits limits) {
  if (floors.empty() && ceilings.empty()) return {};
  if (ceilings.empty()) return {lowest_offset(floors, 0) + latency.value_or(0)};
  double slope = evident_slope(ceilings, limits.shown);
  if (floors.empty()) return {highest_offset(ceilings, slope) - latency.value_or(0), slope};

  const auto room = [&](double tried) {
    return highest_offset(ceilings, tried) - lowest_offset(floors, tried);
  };
  if (room(slope) < 0) slope = room(0) >= 0 ? 0 : summit(limits.demanded, room);
  return {highest_offset(ceilings, slope) - std::min(room(slope) / 2, latency.value_or(HUGE_VAL)), slope};
}

}  // namespace rankscope
