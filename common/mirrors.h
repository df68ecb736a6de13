#pragma once

#include <initializer_list>
#include <utility>

namespace rankscope {

/// For a static_assert that an enum of ours can be cast to one of the protocol, which has `count` values.
template <class Ours, class Theirs>
consteval bool mirrors(int count, std::initializer_list<std::pair<Ours, Theirs>> pairs) {
  int number = 0;
  for (const auto& [ours, theirs] : pairs) {
    if (static_cast<int>(ours) != number || static_cast<int>(theirs) != number) return false;
    ++number;
  }
  return number == count;
}

}  // namespace rankscope
