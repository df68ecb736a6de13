#include "server/fit/call_times.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace rankscope {
namespace {

constexpr int kSizeBits = 10;
constexpr int kDurationBits = 8;

/// Rounds up to a number with at most `bits` significant bits.
std::uint64_t class_of(std::uint64_t number, int bits) {
  if (number == 0) return 0;
  const int dropped = std::max(static_cast<int>(std::bit_width(number - 1)) - bits, 0);
  return (((number - 1) >> dropped) + 1) << dropped;
}

}  // namespace

void CallTimes::Cell::add(const Cell& more) {
  *this = {calls + more.calls, bytes + more.bytes, nanoseconds + more.nanoseconds,
           std::max(largest_bytes, more.largest_bytes)};
}

void CallTimes::add(std::uint64_t bytes, Time duration) {
  const auto nanoseconds = static_cast<std::uint64_t>(duration);
  cells_[{class_of(bytes, kSizeBits), class_of(nanoseconds, kDurationBits)}].add(
      {1, bytes, nanoseconds, bytes});
  if (resolution_ != 1) resolution_ = std::gcd(resolution_, duration);
}

void CallTimes::merge(const CallTimes& more) {
  for (const auto& [key, cell] : more.cells_) cells_[key].add(cell);
  resolution_ = std::gcd(resolution_, more.resolution_);
}

std::vector<SizePoint> CallTimes::points(std::size_t most) const {
  for (int bits = kSizeBits;; --bits) {
    std::vector<SizePoint> points = points_with(bits);
    if (points.size() <= most || bits == 1) return points;
  }
}

std::vector<SizePoint> CallTimes::points_with(int size_bits) const {
  std::vector<SizePoint> points;
  for (auto cell = cells_.begin(); cell != cells_.end();) {
    const std::uint64_t last_class = class_of(cell->first.size_class, size_bits);
    std::map<std::uint64_t, Cell> by_duration;
    for (; cell != cells_.end() && cell->first.size_class <= last_class; ++cell)
      by_duration[cell->first.duration_class].add(cell->second);
    points.push_back(point_of(by_duration));
  }
  return points;
}

SizePoint CallTimes::point_of(const std::map<std::uint64_t, Cell>& by_duration) {
  Cell all;
  for (const auto& [duration, cell] : by_duration) all.add(cell);
  // Of two middle calls the quicker counts, since disturbances only ever add time.
  const auto quartile = [&](std::uint64_t quarters) -> const Cell& {
    auto cell = by_duration.begin();
    for (std::uint64_t seen = cell->second.calls; 4 * seen < quarters * all.calls;)
      seen += (++cell)->second.calls;
    return cell->second;
  };
  const auto mean = [&](std::uint64_t quarters, std::uint64_t Cell::*sum) {
    const Cell& cell = quartile(quarters);
    return static_cast<double>(cell.*sum) / static_cast<double>(cell.calls);
  };
  return {mean(2, &Cell::bytes),       all.largest_bytes,           all.calls,
          mean(1, &Cell::nanoseconds), mean(2, &Cell::nanoseconds), mean(3, &Cell::nanoseconds)};
}

}  // namespace rankscope
