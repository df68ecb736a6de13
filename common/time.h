#pragma once

#include <cstdint>
#include <string>

namespace rankscope {

/// Nanoseconds: an instant counted from the trace's origin, or a duration.
using Time = std::int64_t;

/// Every instant lies strictly between -kTimeLimit and kTimeLimit (146 years), so no difference overflows.
inline constexpr Time kTimeLimit = (Time{1} << 62) - 1;

constexpr bool is_valid_time(Time time) { return time > -kTimeLimit && time < kTimeLimit; }

/// Half-open: [begin, end).
struct Interval {
  Time begin = 0;
  Time end = 0;

  static constexpr Interval everything() { return {-kTimeLimit, kTimeLimit}; }
  constexpr Time length() const { return end - begin; }
  constexpr bool contains(Time time) const { return begin <= time && time < end; }
  /// The window rule: whether a slot, message or collective with this extent belongs to this window.
  constexpr bool holds(Interval extent) const {
    return extent.begin == extent.end ? contains(extent.begin) : extent.begin < end && extent.end > begin;
  }
  bool operator==(const Interval&) const = default;
};

/// For people, rounded to three or four digits: "412 s", "1.25 ms".
std::string readable_duration(Time duration);

}  // namespace rankscope
