#pragma once

#include <cstdint>

#include "common/error.h"
#include "common/time.h"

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

}  // namespace rankscope
