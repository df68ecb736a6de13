#pragma once

#include <algorithm>
#include <vector>

#include "common/time.h"

namespace rankscope {

/// 0 if `whole` is.
template <class Part, class Whole>
double share_of(Part part, Whole whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// `amount * part / whole`, without overflow. Requires 0 <= part <= whole and whole > 0.
inline Time part_of(Time amount, Time part, Time whole) {
  return static_cast<Time>(__int128{amount} * part / whole);
}

/// The lower one, of an even number. Requires at least one.
template <class Number>
Number median_of(std::vector<Number> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace rankscope
