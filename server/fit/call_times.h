#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "common/time.h"

namespace rankscope {

/// How long the calls with one message size took, or those with sizes that lie close together.
struct SizePoint {
  double bytes = 0;  ///< Of the median calls.
  std::uint64_t largest_bytes = 0;
  std::uint64_t calls = 0;
  double low = 0;  ///< The quartiles, in nanoseconds.
  double median = 0;
  double high = 0;
};

/// A histogram of calls by size and duration, which does not grow with their number. Packable.
///
/// A cell spans under 0.2 % in size and under 1 % in duration, and gives the means of its calls; so it is
/// exact where they are alike.
class CallTimes {
 public:
  void add(std::uint64_t bytes, Time duration);
  void merge(const CallTimes& more);

  /// By rising size. Neighbouring sizes are joined until there are no more than `most`, but never across a
  /// power of two, where protocols tend to change.
  std::vector<SizePoint> points(std::size_t most) const;
  /// What all durations are multiples of; 0 if all are 0.
  Time resolution() const { return resolution_; }

  auto fields() { return std::tie(cells_, resolution_); }

 private:
  struct Key {
    std::uint64_t size_class;
    std::uint64_t duration_class;
    auto operator<=>(const Key&) const = default;
  };
  struct Cell {
    std::uint64_t calls = 0;
    std::uint64_t bytes = 0;
    std::uint64_t nanoseconds = 0;
    std::uint64_t largest_bytes = 0;

    void add(const Cell& more);
  };
  std::vector<SizePoint> points_with(int size_bits) const;
  static SizePoint point_of(const std::map<std::uint64_t, Cell>& by_duration);

  std::map<Key, Cell> cells_;
  Time resolution_ = 0;
};

}  // namespace rankscope
