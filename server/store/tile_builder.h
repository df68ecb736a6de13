#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/store/dense_cells.h"
#include "server/store/tile_times.h"

namespace rankscope {

/// Writes the summaries of tracks: tiles of cells, on every level, wherever a tile covers about 1,024 steps.
///
/// A tile needs each context's time in each cell. Those are merged from the two tiles below it or, where one
/// of these is too sparse to be kept, taken from the steps. So every step is read once, in order, and memory
/// holds at most one tile a level. Not thread-safe.
class TileBuilder {
 public:
  /// `top_level` is the highest that is built.
  TileBuilder(const CallTree& tree, CheckedFileWriter& file, int top_level);

  /// Fills in the layout's levels. `cursor` is at the start of the track that has these `block_times`.
  void build(ChangeCursor& cursor, std::span<const Time> block_times, TrackLayout& layout);

 private:
  struct Level {
    std::vector<TileRecord> tiles;
    std::string unwritten;  ///< Tiles are written in long stretches, so that a row lies together on disk.
    std::size_t written_tiles = 0;
  };

  bool has_blocks(std::ptrdiff_t count, int level, std::int64_t tile) const;
  std::unique_ptr<TileTimes> build_tile(int level, std::int64_t tile);
  std::unique_ptr<TileTimes> take_spare();
  void add_scanned_half(TileTimes& times, int level, std::int64_t half);
  /// Draws a tile from `changes_`, if that is worth its cost.
  void add_tile_of_repeats(int level, std::int64_t tile);

  void encode(int level, std::int64_t tile, const CellPlanes& cells);
  void write_tiles(Level& level);

  const CallTree& tree_;
  CheckedFileWriter& file_;
  unsigned planes_;
  CellScanner scanner_;
  HeavyPath heavy_path_;
  DenseCells dense_;
  ChangeList changes_;
  std::array<std::uint8_t, std::size_t{CellPlanes::kMostPlanes} * kTileCells> bytes_;  ///< Of one tile.
  std::vector<Level> levels_;
  /// The levels share these. With millions of contexts, each upper level would otherwise hold them all.
  std::vector<std::unique_ptr<TileTimes>> spares_;
  std::vector<std::uint32_t> run_ends_;
  // Of the track being built.
  ChangeCursor* cursor_ = nullptr;
  std::span<const Time> block_times_;
};

}  // namespace rankscope
