#pragma once

#include <array>
#include <cstdint>

#include "server/store/dense_cells.h"
#include "server/store/trace.h"

namespace rankscope {

/// Draws rows of cells: copies the tiles that the index has, and scans the steps between them.
/// Not thread-safe; it takes memory for every context, so keep it.
class RowPainter {
 public:
  explicit RowPainter(const Trace& trace)
      : trace_(trace),
        scanner_(trace.tree()),
        heavy_path_(trace.tree()),
        dense_(trace.tree(), scanner_, heavy_path_) {}

  /// Asks the disk for what these rows need, all at once rather than page after page.
  void prefetch(std::span<const Item> tracks, const CellRange& range) const;
  /// `row` is empty, with `CellPlanes::needed_for` planes and `range.count` columns. The time between the
  /// kernels of a stream is idle, whatever range spans it. A track of nothing but annotations shows them, in
  /// cells whose shares are all idle.
  void paint(TrackId track, const CellRange& range, Row& row);

 private:
  /// The kept tiles that touch the range.
  std::span<const TileRecord> tiles(const TrackLayout& layout, const CellRange& range) const;
  template <class Cursor>
  void scan(Cursor& cursor, const CellRange& range, Row& row);
  void copy_tile(const TrackLayout& layout, const TileRecord& tile, const CellRange& range, Row& row) const;

  const Trace& trace_;
  CellScanner scanner_;
  HeavyPath heavy_path_;
  DenseCells dense_;
  ChangeList changes_;
  /// For a source's records: those of a wide screen's row at the zoom just below the tiles.
  std::array<char, std::size_t{256} << 10> records_;
};

}  // namespace rankscope
