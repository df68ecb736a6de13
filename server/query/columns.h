#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "common/error.h"
#include "common/time.h"
#include "server/store/row.h"

namespace rankscope {

/// A window divided into equal parts, as nearly as whole nanoseconds allow.
class Columns {
 public:
  static constexpr std::uint32_t kMost = 32768;

  Columns() = default;
  Columns(Interval window, std::uint32_t count) : window_(window), count_(count) {
    if (count == 0 || count > kMost)
      fail(ErrorCode::limit, "ask for from 1 to {} columns, not {}", kMost, count);
  }

  Interval window() const { return window_; }
  std::uint32_t count() const { return count_; }
  /// Requires a time in the window.
  std::uint32_t at(Time time) const {
    return static_cast<std::uint32_t>(__int128{time - window_.begin} * count_ / window_.length());
  }
  /// The first instant after a column.
  Time end_of(std::uint32_t column) const {
    return window_.begin +
           static_cast<Time>((__int128{window_.length()} * (column + 1) + count_ - 1) / count_);
  }

 private:
  Interval window_;
  std::uint32_t count_ = 0;
};

/// The longest cells of which the window has at least `columns`.
inline CellRange cells_for(Interval window, std::uint32_t columns) {
  if (columns == 0 || columns > Columns::kMost)
    fail(ErrorCode::limit, "a frame has from 1 to {} columns, not {}", Columns::kMost, columns);
  const auto cell_length = static_cast<std::uint64_t>(window.length()) / columns;
  const int level = std::clamp(static_cast<int>(std::bit_width(cell_length)) - 1, 0, kHighestLevel);
  const std::int64_t first = window.begin >> level;
  return {level, first, static_cast<std::uint32_t>(((window.end - 1) >> level) - first + 1)};
}

}  // namespace rankscope
