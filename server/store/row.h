#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/store/cells.h"

namespace rankscope {

/// Cells [first, first + count) of one level.
struct CellRange {
  int level = 0;
  std::int64_t first = 0;
  std::uint32_t count = 0;

  std::int64_t end() const { return first + count; }
};

/// A row of a frame being drawn from left to right. It is held as runs of equal cells while those are few,
/// so that a deep zoom costs its runs and not its columns, and as planes after that.
class Row {
 public:
  struct Run {
    std::uint32_t end;
    Cell cell;
  };

  /// Short runs are all written with this length, which needs no call and no guess at theirs. The planes have
  /// as much room after their end.
  static constexpr std::uint32_t kShortRun = 16;

  Row(unsigned planes, std::uint32_t columns);
  Row(const Row&) = delete;
  Row& operator=(const Row&) = delete;

  void clear();
  void add(Cell cell, std::uint32_t count) {
    if (as_runs_ && runs_.size() == most_runs_) expand();
    if (!as_runs_) {
      fill(size_, count, cell);
    } else if (!runs_.empty() && runs_.back().cell == cell) {
      runs_.back().end += count;
    } else {
      runs_.push_back({size_ + count, cell});
    }
    size_ += count;
  }
  /// Adds `count` cells from planes that lie `stride` bytes apart.
  void add(const std::uint8_t* bytes, std::size_t stride, std::uint32_t count);
  /// Adds `count` cells, and returns them to be written.
  CellPlanes extend(std::uint32_t count);
  std::uint32_t size() const { return size_; }

  /// Replaces each context by its entry in `table`.
  void translate(std::span<const ContextId> table);
  /// Gives each cell the shares of an empty one.
  void mark_idle();
  /// The runs, unless there are so many that plain cells are smaller; then none.
  std::span<const Run> runs();
  const CellPlanes& planes();

 private:
  /// May overwrite the cells after these.
  void fill(std::uint32_t first, std::uint32_t count, Cell cell) {
    count <= kShortRun ? planes_.fill(first, kShortRun, cell) : planes_.fill(first, count, cell);
  }
  void expand();

  std::vector<std::uint8_t> bytes_;
  CellPlanes planes_;
  std::vector<Run> runs_;
  std::vector<std::uint32_t> run_ends_;
  std::size_t most_runs_;
  std::uint32_t size_ = 0;
  bool as_runs_ = true;
};

}  // namespace rankscope
