#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace rankscope {

/// A map for look-ups on every event. Unlike std::unordered_map, it neither divides to find a bucket nor
/// allocates each entry. Any change may move the values.
template <class Value>
class IdMap {
 public:
  /// Null if absent.
  const Value* find(std::uint64_t id) const {
    const std::optional<Value>& value = cells_[place_of(id)].value;
    return value ? &*value : nullptr;
  }
  Value& set(std::uint64_t id, const Value& value) {
    if (4 * size_ >= cells_.size()) grow();
    Cell& cell = cells_[place_of(id)];
    size_ += cell.value ? 0 : 1;
    cell.id = id;
    return cell.value.emplace(value);
  }
  /// Requires that it is present.
  void erase(std::uint64_t id) {
    --size_;
    std::size_t gap = place_of(id);
    // Those that follow must stay reachable from their homes.
    for (std::size_t next = wrapped(gap + 1); cells_[next].value; next = wrapped(next + 1)) {
      if (wrapped(next - home_of(cells_[next].id)) >= wrapped(next - gap))
        cells_[std::exchange(gap, next)] = cells_[next];
    }
    cells_[gap].value.reset();
  }
  /// Calls `visit(id, value)` for each, in no order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [id, value] : cells_) {
      if (value) visit(id, *value);
    }
  }

 private:
  struct Cell {
    std::uint64_t id = 0;
    std::optional<Value> value;
  };

  std::size_t wrapped(std::size_t place) const { return place & SIZE_MAX >> shift_; }
  std::size_t home_of(std::uint64_t id) const { return id * 0x9e3779b97f4a7c15 >> shift_; }
  std::size_t place_of(std::uint64_t id) const {
    std::size_t place = home_of(id);
    while (cells_[place].value && cells_[place].id != id) place = wrapped(place + 1);
    return place;
  }
  [[gnu::noinline]] void grow() {
    --shift_;
    for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(2 * cells_.size()))) {
      if (cell.value) cells_[place_of(cell.id)] = cell;
    }
  }

  int shift_ = 64 - 5;  ///< Leaves as many bits of a word as number the cells.
  std::vector<Cell> cells_ = std::vector<Cell>(32);
  std::size_t size_ = 0;
};

}  // namespace rankscope
