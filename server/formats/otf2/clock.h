#pragma once

#include <algorithm>
#include <cstdint>

#include "common/time.h"

namespace rankscope::otf2 {

/// Turns ticks into floor((ticks - origin) * 10^9 / ticks_per_second), exactly.
class Clock {
 public:
  /// Requires a rate above 0.
  Clock(std::uint64_t origin, std::uint64_t ticks_per_second) : origin_(origin), rate_(ticks_per_second) {}

  /// A time that is out of range fails `is_valid_time`.
  Time operator()(std::uint64_t ticks) const {
    if (rate_ == kNanosecondsPerSecond && ticks >= origin_)
      return static_cast<Time>(std::min<std::uint64_t>(ticks - origin_, kTimeLimit));
    const Wide scaled = (Wide{ticks} - origin_) * kNanosecondsPerSecond;
    return narrow((scaled < 0 ? scaled - (rate_ - 1) : scaled) / rate_);
  }

 private:
  using Wide = __int128;
  static constexpr std::uint64_t kNanosecondsPerSecond = 1'000'000'000;

  static Time narrow(Wide time) { return static_cast<Time>(std::clamp<Wide>(time, -kTimeLimit, kTimeLimit)); }

  std::uint64_t origin_;
  std::uint64_t rate_;
};

}  // namespace rankscope::otf2
