#pragma once

#include <optional>
#include <span>

#include "common/time.h"

/// Partners end within microseconds of each other, while the time from one end to the next varies by far
/// more. So the spacing of their ends shows who meets whom, whatever the clocks say.
namespace rankscope {

/// Wall clocks are closer than this, and a job takes longer to start again. Beyond it lies another run.
inline constexpr Time kMostSkew = 10'000'000'000;
/// Differences below this say nothing.
inline constexpr Time kTimestampNoise = 1000;
/// A pairing with fewer pairs still wins if it needs this many times less skew: by chance that happens about
/// once in so many traces.
inline constexpr Time kTellingSkewRatio = 20;
/// Where both recordings name the same iterations, only a far rarer chance will do.
inline constexpr Time kTellingSkewRatioForSameSteps = 1000;

/// Of calls that overlap by chance, about one pair in this many ends within that part of their length.
inline constexpr Time kTightRatio = 8;

inline bool is_most(std::size_t some, std::size_t all) { return 4 * some >= 3 * all; }
inline Time gap_between(Time a, Time b) { return a < b ? b - a : a - b; }

/// `count` ends from the place `own` on are spaced like those from the place `other` on, and like no others.
struct SharedRhythm {
  std::size_t own = 0;
  std::size_t other = 0;
  std::size_t count = 0;
  Time offset = 0;  ///< How much later the other's ends usually are,
  Time jitter = 0;  ///< and by how much that changes from one to the next.
};

/// For ends 0, 10, 25, 31 and 100, 108, 118, 133, 139 (in ms), `other` is 1 and the offset 108 ms. Nothing if
/// the ends are too few or too regular to tell. Both lists should rise, roughly. O(log n).
std::optional<SharedRhythm> find_shared_rhythm(std::span<const Time> own, std::span<const Time> other);

}  // namespace rankscope
