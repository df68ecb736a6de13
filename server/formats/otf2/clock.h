#pragma once

#include <algorithm>
#include <cstdint>

#include "common/time.h"

namespace rankscope::otf2 {

/// Turns ticks into floor((ticks - origin) * 10^9 / ticks_per_second), exactly.
class Clock {
 public:
  /// Requires a rate above 0.
  Clock(std::uint64_t origin, std::uint64_t ticks_per_second)
      : origin_(origin),
        rate_(ticks_per_second),
        whole_(kNanosecondsPerSecond / rate_),
        rest_(kNanosecondsPerSecond % rate_),
        fraction_(static_cast<std::uint64_t>((Wide{rest_} << 64) / rate_)),
        quick_ticks_(rate_ > INT64_MAX ? 0 : std::min<std::uint64_t>(kTimeLimit / (whole_ + 1), ~origin)) {}

  /// A time that is out of range fails `is_valid_time`.
  Time operator()(std::uint64_t ticks) const {
    const std::uint64_t passed = ticks - origin_;
    if (passed >= quick_ticks_) [[unlikely]]
      return by_division(ticks);
    // The product with the rounded fraction is at most 1 too small, and what remains tells whether it is.
    const auto part = static_cast<std::uint64_t>(Wide{passed} * fraction_ >> 64);
    return static_cast<Time>(passed * whole_ + part + (passed * rest_ - part * rate_ >= rate_ ? 1 : 0));
  }

 private:
  using Wide = __int128;
  static constexpr std::uint64_t kNanosecondsPerSecond = 1'000'000'000;

  [[gnu::noinline]] Time by_division(std::uint64_t ticks) const {
    const Wide scaled = (Wide{ticks} - origin_) * kNanosecondsPerSecond;
    const Wide time = (scaled < 0 ? scaled - (rate_ - 1) : scaled) / rate_;
    return static_cast<Time>(std::clamp<Wide>(time, -kTimeLimit, kTimeLimit));
  }

  std::uint64_t origin_;
  std::uint64_t rate_;
  // A tick lasts `whole_` + `rest_` / `rate_` nanoseconds. `fraction_` is the latter in units of 2^-64.
  std::uint64_t whole_;
  std::uint64_t rest_;
  std::uint64_t fraction_;
  std::uint64_t quick_ticks_;  ///< Within so many after the origin, nothing overflows.
};

}  // namespace rankscope::otf2
