#include "server/import/rhythm.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/arithmetic.h"

namespace rankscope {
namespace {

/// Short stretches, since one lost end spoils a stretch, and several, since the records may overlap in part.
constexpr std::size_t kFewestEnds = 4;
constexpr std::size_t kMostEnds = 12;
constexpr std::size_t kStretches = 8;
/// How many places before and after the nearest in time are tried.
constexpr std::size_t kPlacesTried = 512;
/// The best place must beat the second best by so much that chance does it once in this many tries,
constexpr double kOddsAgainstChance = 1e4;
/// and by this ratio at least, since the spacings of one iteration need not vary independently.
constexpr double kLeastRatio = 4;

/// The summed differences of their spacings. It stops once that reaches `limit`.
double misfit(std::span<const Time> own, std::span<const Time> other, double limit) {
  double sum = 0;
  for (std::size_t i = 1; i < own.size() && sum < limit; ++i)
    sum += std::abs(static_cast<double>(own[i] - own[i - 1]) - static_cast<double>(other[i] - other[i - 1]));
  return sum;
}

/// The place in `other` that fits the whole stretch far better than any other does.
std::optional<SharedRhythm> place_stretch(std::span<const Time> stretch, std::span<const Time> other) {
  const std::size_t places = other.size() - stretch.size() + 1;
  const std::size_t nearest =
      std::min<std::size_t>(std::ranges::lower_bound(other, stretch[0]) - other.begin(), places);
  std::size_t best = 0;
  double least = HUGE_VAL;
  double second = HUGE_VAL;
  for (std::size_t place = nearest - std::min(nearest, kPlacesTried);
       place < std::min(nearest + kPlacesTried, places); ++place) {
    if (gap_between(other[place], stretch[0]) > kMostSkew) continue;
    const double found = misfit(stretch, other.subspan(place), second);
    second = std::min(second, std::max(least, found));
    if (found < least) best = place;
    least = std::min(least, found);
  }
  const auto spacings = static_cast<double>(stretch.size() - 1);
  const double ratio = std::max(kLeastRatio, std::pow(kOddsAgainstChance, 1 / spacings));
  if (std::isinf(second) || second < ratio * (least + kTimestampNoise)) return std::nullopt;
  std::vector<Time> offsets(stretch.size());
  std::ranges::transform(other.subspan(best, stretch.size()), stretch, offsets.begin(), std::minus());
  const Time offset = median_of(offsets);
  if (std::abs(offset) > kMostSkew) return std::nullopt;
  return SharedRhythm{0, best, stretch.size(), offset, static_cast<Time>(least / spacings)};
}

}  // namespace

std::optional<SharedRhythm> find_shared_rhythm(std::span<const Time> own, std::span<const Time> other) {
  const std::size_t shorter = std::min(own.size(), other.size());
  if (shorter < kFewestEnds) return std::nullopt;
  if (other.size() < own.size()) {
    const auto found = find_shared_rhythm(other, own);
    if (!found) return std::nullopt;
    return SharedRhythm{found->other, found->own, found->count, -found->offset, found->jitter};
  }
  const std::size_t count = std::clamp(shorter / 3, kFewestEnds, kMostEnds);
  const std::size_t stretches = std::min(kStretches, own.size() - count + 1);
  std::optional<SharedRhythm> steadiest;
  for (std::size_t i = 0; i < stretches; ++i) {
    const std::size_t first = (own.size() - count) * i / std::max<std::size_t>(stretches - 1, 1);
    const auto found = place_stretch(own.subspan(first, count), other);
    if (!found || (steadiest && steadiest->jitter <= found->jitter)) continue;
    steadiest = SharedRhythm{first, found->other, count, found->offset, found->jitter};
  }
  return steadiest;
}

}  // namespace rankscope
