#pragma once

#include <algorithm>

#include "common/time.h"

namespace rankscope {

/// What both hold. Of length 0 if they do not meet.
inline Interval overlap_of(Interval a, Interval b) {
  const Time begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

/// The shortest that holds both.
inline Interval hull_of(Interval a, Interval b) {
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// Leaves any other interval as it is in `hull_of`.
inline constexpr Interval kEmptyHull{kTimeLimit, -kTimeLimit};

}  // namespace rankscope
