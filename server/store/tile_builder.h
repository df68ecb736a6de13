#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "server/store/cells.h"

namespace rankscope {

/// Writes the summaries of tracks: tiles of cells, on every level, wherever a tile covers about 1,024 steps.
///
/// A tile needs each context's time in each cell. Those are merged from the two tiles below it or, where one
/// of these is too sparse to be kept, taken from the steps. So every step is read once, in order, and memory
/// holds two tiles a level. Not thread-safe.
class TileBuilder {
 public:
  /// Is told often how many steps are done, and may throw.
  using Progress = std::function<void(std::uint64_t)>;

  /// `top_level` is the highest that is built.
  TileBuilder(const CallTree& tree, CheckedFileWriter& file, int top_level);

  /// Fills in the layout's levels. `block_times` are those of `steps`.
  void build(const StepSource& steps, std::span<const Time> block_times, TrackLayout& layout,
             const Progress& progress);

 private:
  /// The times per context in each cell of a tile.
  struct Mixtures {
    struct Summary {
      std::size_t end;  ///< In `times`.
      Time active;
      Time waiting;
      ContextId shown;
    };
    std::vector<ContextTime> times;  ///< Each cell's, then one with the context kNone. Only grows.
    std::size_t used = 0;
    std::array<Summary, kTileCells> cells;
    std::uint32_t cell_count = 0;

    /// Room for `count` more times, which `add_cell` then takes.
    ContextTime* room(std::size_t count);
    void add_cell(std::size_t count, Time active, Time waiting, ContextId shown);
  };
  struct Level {
    Mixtures mixtures;
    std::vector<TileRecord> tiles;
    std::string unwritten;  ///< Tiles are written in long stretches, so that a row lies together on disk.
    std::size_t written_tiles = 0;
  };

  bool worth_keeping(int level, std::int64_t tile) const;
  void build_tile(int level, std::int64_t tile);
  void add_scanned_half(int level, std::int64_t half);
  void add_merged_half(const Mixtures& below, Mixtures& mixtures);
  void encode(int level, std::int64_t tile);
  void write_tiles(Level& level);

  const CallTree& tree_;
  CheckedFileWriter& file_;
  unsigned planes_;
  CellScanner scanner_;
  HeavyPath heavy_path_;
  std::vector<Level> levels_;
  std::vector<std::uint32_t> run_ends_;
  // Of the track being built.
  StepCursor* cursor_ = nullptr;
  std::span<const Time> block_times_;
  const Progress* progress_ = nullptr;
};

}  // namespace rankscope
