#include "server/fit/piecewise.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace rankscope {
namespace {

/// In squared units of the noise. Disturbances add time, so a call that is too quick is harder to excuse.
constexpr double kSlowOutlierCost = 9;
constexpr double kQuickOutlierCost = 14;
constexpr double kPieceCost = 20;
/// Decides for a power of two where the points leave a boundary open.
constexpr double kRoundBoundaryBonus = 1;
constexpr double kLeastNoise = 0.001;

struct CostLine {
  double nanoseconds = 0;
  double per_byte = 0;

  double at(double bytes) const { return nanoseconds + per_byte * bytes; }
};

/// Never falling.
CostLine line_through(const SizePoint& left, const SizePoint& right) {
  const double slope = std::max((right.median - left.median) / (right.bytes - left.bytes), 0.0);
  return {(left.median + right.median - slope * (left.bytes + right.bytes)) / 2, slope};
}

/// The standard deviation of the medians as a share of them, from how far each lies off its neighbours' line.
double relative_noise(std::span<const SizePoint> points) {
  // The median of |x - (y + z) / 2| for three normal deviates.
  constexpr double kMedianDeviation = 0.826;
  std::vector<double> distances;
  for (std::size_t i = 1; i + 1 < points.size(); ++i) {
    const double expected = line_through(points[i - 1], points[i + 1]).at(points[i].bytes);
    distances.push_back(std::abs(points[i].median - expected) / std::max({expected, points[i].median, 1.0}));
  }
  if (distances.empty()) return kLeastNoise;
  std::ranges::sort(distances);
  return std::max(distances[(distances.size() - 1) / 2] / kMedianDeviation, kLeastNoise);
}

class PieceFinder {
 public:
  PieceFinder(std::span<const SizePoint> points, Time resolution)
      : points_(points),
        noise_(relative_noise(points)),
        tick_(static_cast<double>(std::max<Time>(resolution, 1))) {}

  PiecewiseFit fit() const {
    std::vector<Overhead::Piece> pieces;
    std::vector<bool> outliers(points_.size());
    const std::vector<Run> cheapest = cheapest_runs();
    for (std::size_t end = points_.size(); end > 0; end = cheapest[end].first) {
      const std::size_t first = cheapest[end].first;
      const CostLine line = refined(refined(cheapest[end].line, first, end), first, end);
      for (std::size_t i = first; i < end; ++i) outliers[i] = is_outlier(points_[i], line);
      const std::uint64_t boundary = first == 0 ? 0 : points_[first - 1].largest_bytes;
      // No boundary could set empty messages apart.
      if (!pieces.empty() && pieces.back().boundary == 0) break;
      pieces.push_back({static_cast<std::int32_t>(boundary), line.nanoseconds / 1e9, line.per_byte / 1e9});
    }
    return {Overhead(std::move(pieces)), std::move(outliers)};
  }

 private:
  /// The last run of a way through the first so many points, and the cost of all that way.
  struct Run {
    double cost = HUGE_VAL;
    std::size_t first = 0;
    CostLine line;
  };

  double deviation_of(double nanoseconds) const { return std::max(noise_ * nanoseconds, tick_); }
  double distance(const SizePoint& point, const CostLine& line) const {
    const double expected = line.at(point.bytes);
    return (point.median - expected) / deviation_of(expected);
  }
  double cost_of(const SizePoint& point, const CostLine& line) const {
    const double off = distance(point, line);
    return std::min(off * off, off > 0 ? kSlowOutlierCost : kQuickOutlierCost);
  }
  bool is_outlier(const SizePoint& point, const CostLine& line) const {
    return cost_of(point, line) >= kSlowOutlierCost;
  }

  std::vector<Run> cheapest_runs() const {
    std::vector<Run> open;
    for (std::size_t right = 1; right < points_.size(); ++right) {
      for (std::size_t left = 0; left < right; ++left)
        open.push_back({.line = line_through(points_[left], points_[right])});
    }
    std::vector<Run> cheapest(points_.size() + 1);
    cheapest[0].cost = 0;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const bool is_round = i > 0 && std::has_single_bit(points_[i - 1].largest_bytes);
      const double fresh = cheapest[i].cost + kPieceCost - (is_round ? kRoundBoundaryBonus : 0);
      for (Run& run : open) {
        if (fresh < run.cost) run = {fresh, i, run.line};
        run.cost += cost_of(points_[i], run.line);
        if (run.cost < cheapest[i + 1].cost) cheapest[i + 1] = run;
      }
    }
    return cheapest;
  }

  /// Weighted least squares over the points of [first, end) that lie near `line`.
  CostLine refined(const CostLine& line, std::size_t first, std::size_t end) const {
    std::vector<std::pair<SizePoint, double>> near;
    double weights = 0;
    double mean_bytes = 0;
    double mean_time = 0;
    for (const SizePoint& point : points_.subspan(first, end - first)) {
      if (is_outlier(point, line)) continue;
      const double weight = near.emplace_back(point, std::pow(deviation_of(line.at(point.bytes)), -2)).second;
      weights += weight;
      mean_bytes += (point.bytes - mean_bytes) * weight / weights;
      mean_time += (point.median - mean_time) * weight / weights;
    }
    if (near.size() < 2) return line;
    double covariance = 0;
    double variance = 0;
    for (const auto& [point, weight] : near) {
      covariance += weight * (point.bytes - mean_bytes) * (point.median - mean_time);
      variance += weight * (point.bytes - mean_bytes) * (point.bytes - mean_bytes);
    }
    const double slope = std::max(covariance / variance, 0.0);
    return {mean_time - slope * mean_bytes, slope};
  }

  std::span<const SizePoint> points_;
  double noise_;
  double tick_;
};

}  // namespace

PiecewiseFit fit_pieces(std::span<const SizePoint> points, Time resolution) {
  return PieceFinder(points, resolution).fit();
}

}  // namespace rankscope
