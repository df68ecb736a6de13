#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "proto/frame.pb.h"

namespace rankscope::client {

struct Cell {
  std::uint32_t context = 0;  // 0: empty.
  std::uint8_t shares = 0;

  double waiting() const { return (shares & 7) / 7.0; }
  double idle() const { return (shares >> 3 & 7) / 7.0; }
};

/// A checked view of one row, in the form in which it travelled: plain cells, or runs of equal ones.
struct Row {
  static constexpr std::size_t kMostPlanes = 5;

  std::uint32_t track = 0;
  std::uint32_t entries = 0;                   // Cells or runs.
  const std::uint32_t* run_lengths = nullptr;  // Null for plain cells.
  std::size_t plane_count = 0;                 // 0 until the row has come.
  std::array<const std::uint8_t*, kMostPlanes> planes{};

  Cell cell(std::size_t entry) const {
    Cell result{0, planes[0][entry]};
    for (std::size_t plane = plane_count; --plane > 0;)
      result.context = result.context << 8 | planes[plane][entry];
    return result;
  }

  /// Calls `visit(first column, columns, cell)` from left to right. Neighbours may be equal.
  template <class Visit>
  void for_each_run(Visit visit) const {
    for (std::uint32_t entry = 0, column = 0; entry < entries; ++entry) {
      const std::uint32_t length = run_lengths != nullptr ? run_lengths[entry] : 1;
      visit(column, length, cell(entry));
      column += length;
    }
  }
};

/// Puts a frame together from its replies, and refuses any that is larger than was asked for or does not add
/// up. Its memory serves the next frame too.
class Frame {
 public:
  void start(const pb::FrameRequest& request, const pb::FrameHeader& header);
  void add(std::string_view row_batch);
  /// Throws unless every row has come.
  void finish(std::uint64_t wire_bytes);

  const pb::FrameHeader& header() const { return header_; }
  std::span<const Row> rows() const { return rows_; }
  std::uint64_t wire_bytes() const { return wire_bytes_; }

 private:
  void add_rows(const pb::RowBatch& batch);

  pb::FrameHeader header_;
  std::vector<Row> rows_;
  std::deque<pb::RowBatch> batches_;  // Rows point into the first `batches_used_`.
  std::size_t batches_used_ = 0;
  std::uint64_t bytes_held_ = 0;
  std::uint64_t wire_bytes_ = 0;
};

}  // namespace rankscope::client
