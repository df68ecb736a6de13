#include "server/fit/verdict.h"

#include <fmt/core.h>

#include <cmath>

#include "common/arithmetic.h"
#include "server/fit/piecewise.h"

namespace rankscope {
namespace {

constexpr std::size_t kMostPoints = 128;
constexpr std::size_t kFewestSizes = 3;
constexpr std::uint64_t kLeastSizeRatio = 2;
/// A typical call must last this many ticks for a fit, and for one without doubt.
constexpr double kFewestTicks = 2;
constexpr double kAmpleTicks = 50;
constexpr double kWorstMedianError = 0.25;

template <class Measure>
double typical(const std::vector<SizePoint>& points, Measure measure) {
  std::vector<double> values;
  std::ranges::transform(points, std::back_inserter(values), measure);
  return median_of(std::move(values));
}

double typical_ticks(const std::vector<SizePoint>& points, Time resolution) {
  return typical(points, [](const SizePoint& point) { return point.median; }) /
         static_cast<double>(std::max<Time>(resolution, 1));
}

std::string why_no_calls(const Manifest& manifest, CallKind kind, const CallSamples& samples) {
  constexpr std::array<std::string_view, kCallKinds> kCalls = {"sent by MPI_Send", "sent by MPI_Isend",
                                                               "received by MPI_Recv or MPI_Wait"};
  if (manifest.counts.messages == 0) return "the trace records no messages";
  if (samples.too_early > 0) {
    return fmt::format("all {} receives may have waited for their message; post them well after the sends",
                       samples.too_early);
  }
  if (samples.too_large > 0) {
    return fmt::format(
        "all {} calls wait for their partner, since no message is below the detached threshold",
        samples.too_large);
  }
  return fmt::format("no message is {}", kCalls.at(static_cast<std::size_t>(kind)));
}

/// Empty if nothing is. Requires a point.
std::string why_unfit(const std::vector<SizePoint>& points, Time resolution) {
  const std::uint64_t largest = points.back().largest_bytes;
  if (largest == 0)
    return "the messages have no sizes; SMPI records them with tracing/smpi/display-sizes:yes";
  if (points.size() < kFewestSizes || largest < kLeastSizeRatio * points.front().largest_bytes) {
    return fmt::format("there are only {} sizes, from {} to {} bytes; a fit needs {}, over a factor of {}",
                       points.size(), points.front().largest_bytes, largest, kFewestSizes, kLeastSizeRatio);
  }
  const bool is_level =
      std::ranges::all_of(points, [&](const SizePoint& point) { return point.median == points[0].median; });
  if (typical_ticks(points, resolution) < kFewestTicks && (resolution == 0 || !is_level))
    return "the calls are too short for the trace's clock; SMPI records nanoseconds with tracing/precision:9";
  return {};
}

std::string why_doubtful(const Manifest& manifest, CallKind kind, const std::vector<SizePoint>& points,
                         Time resolution) {
  if (resolution > 1 && typical_ticks(points, resolution) < kAmpleTicks)
    return fmt::format("all times are multiples of {}, which is coarse for these calls",
                       readable_duration(resolution));
  if (kind == CallKind::receive && manifest.counts.backward_messages > 0)
    return "the clocks disagree, so some receives may have waited; use --align-clocks";
  if (typical(points, [](const SizePoint& point) { return point.high - point.low - point.median; }) > 0)
    return "calls of one size differ by more than their median";
  if (kind == CallKind::receive)
    return "includes the transfer unless messages travelled at once (in SMPI: below smpi/async-small-thresh)";
  return {};
}

FitVerdict::Errors errors_of(const Overhead& overhead, const std::vector<SizePoint>& points,
                             const std::vector<bool>& outliers) {
  FitVerdict::Errors errors;
  std::vector<double> shares;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double miss = std::abs(overhead.seconds_at(points[i].bytes) * 1e9 - points[i].median);
    shares.push_back(miss / std::max(points[i].median, 1.0));
    if (outliers[i]) continue;
    errors.max_share = std::max(errors.max_share, shares.back());
    errors.max_nanoseconds = std::max(errors.max_nanoseconds, miss);
  }
  errors.median_share = median_of(std::move(shares));
  return errors;
}

}  // namespace

FitVerdict judge_samples(const Manifest& manifest, CallKind kind, const CallSamples& samples,
                         const std::optional<std::string>& given) {
  FitVerdict verdict{samples.times.points(given ? SIZE_MAX : kMostPoints), given};
  const std::vector<SizePoint>& points = verdict.points;
  const Time resolution = samples.times.resolution();
  verdict.note = points.empty() ? why_no_calls(manifest, kind, samples)
                 : given        ? ""
                                : why_unfit(points, resolution);
  if (!verdict.note.empty()) return verdict;

  std::vector<bool> outliers(points.size());
  if (!given) {
    PiecewiseFit fit = fit_pieces(points, resolution);
    verdict.value = fit.overhead.text();
    outliers = std::move(fit.outliers);
  }
  verdict.outliers = std::ranges::count(outliers, true);
  verdict.errors = errors_of(Overhead::parse(verdict.value.value()), points, outliers);
  verdict.note = why_doubtful(manifest, kind, points, resolution);
  if (!given && verdict.errors->median_share > kWorstMedianError) {
    verdict.value.reset();
    verdict.note =
        "the calls' times do not follow their sizes; measure each size many times on a quiet machine";
  }
  return verdict;
}

}  // namespace rankscope
