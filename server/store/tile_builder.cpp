#include "server/store/tile_builder.h"

namespace rankscope {
namespace {

/// A tile is kept if this many blocks begin in it. With fewer, its cells have under four steps each,
/// and scanning those is nearly as quick as copying.
constexpr std::ptrdiff_t kBlocksForTile = 4;
constexpr std::size_t kMostTileRuns = 96;
constexpr std::size_t kTileWriteBytes = std::size_t{256} << 10;

}  // namespace

TileBuilder::TileBuilder(const CallTree& tree, CheckedFileWriter& file, int top_level)
    : tree_(tree),
      file_(file),
      planes_(CellPlanes::needed_for(tree)),
      scanner_(tree),
      heavy_path_(tree),
      levels_(top_level + 1) {}

void TileBuilder::build(ChangeCursor& cursor, std::span<const Time> block_times, TrackLayout& layout) {
  if (std::ssize(block_times) < kBlocksForTile) return;
  cursor_ = &cursor;
  block_times_ = block_times;
  const int top = static_cast<int>(levels_.size()) - 1;
  for (std::int64_t tile = layout.begin >> (top + kTileShift); tile <= layout.end >> (top + kTileShift);
       ++tile) {
    if (worth_keeping(top, tile)) build_tile(top, tile);
  }

  std::vector<LevelRecord> records;
  for (Level& level : levels_) write_tiles(level);
  for (Level& level : levels_) {
    if (records.empty() && level.tiles.empty()) continue;
    records.push_back({file_.append(level.tiles).offset, level.tiles.size()});
    level.tiles.clear();
    level.written_tiles = 0;
  }
  layout.level_count = static_cast<std::uint32_t>(records.size());
  layout.lowest_level = static_cast<std::uint32_t>(levels_.size() - records.size());
  layout.levels_offset = file_.append(records).offset;
}

bool TileBuilder::worth_keeping(int level, std::int64_t tile) const {
  const int shift = level + kTileShift;
  const auto first = std::lower_bound(block_times_.begin(), block_times_.end(), tile << shift);
  return block_times_.end() - first >= kBlocksForTile && first[kBlocksForTile - 1] >> shift == tile;
}

void TileBuilder::build_tile(int level, std::int64_t tile) {
  TileTimes& times = levels_[level].times;
  times.clear();
  for (const std::int64_t half : {2 * tile, 2 * tile + 1}) {
    if (level > 0 && worth_keeping(level - 1, half)) {
      build_tile(level - 1, half);
      times.add_half(levels_[level - 1].times);
      levels_[level - 1].times.trim();
    } else {
      add_scanned_half(level, half);
    }
  }
  encode(level, tile);
}

void TileBuilder::add_scanned_half(int level, std::int64_t half) {
  TileTimes& times = levels_[level].times;
  const auto on_filled = [&](std::int64_t count, ContextId context) {
    const ContextTime only{context, context == kIdle ? 0 : Time{1} << level};
    const Mixture filled{
        {&only, context == kIdle ? 0U : 1U}, only.time, tree_.waiting(context) ? only.time : 0, context};
    for (; count > 0; --count) times.add(filled);
  };
  scanner_.scan(*cursor_, level, half * (kTileCells / 2), (half + 1) * (kTileCells / 2), on_filled,
                [&](const Mixture& mixture) { times.add(mixture); });
}

void TileBuilder::encode(int level, std::int64_t tile) {
  Level& state = levels_[level];
  std::array<std::uint8_t, std::size_t{CellPlanes::kMostPlanes} * kTileCells> bytes;
  const auto cells = CellPlanes::packed(bytes.data(), planes_, kTileCells);
  state.times.finish(heavy_path_, level, cells);

  const bool as_runs = cells.find_runs(kTileCells, kMostTileRuns, run_ends_);
  state.tiles.push_back({tile, state.unwritten.size() << 8 | (as_runs ? run_ends_.size() : 0)});
  if (as_runs) {
    for (const std::uint32_t end : run_ends_) {
      state.unwritten += static_cast<char>(end - 1);
      for (unsigned p = 0; p < planes_; ++p) state.unwritten += static_cast<char>(cells.planes[p][end - 1]);
    }
  } else {
    state.unwritten.append(reinterpret_cast<const char*>(bytes.data()), std::size_t{planes_} * kTileCells);
  }
  if (state.unwritten.size() >= kTileWriteBytes) write_tiles(state);
}

void TileBuilder::write_tiles(Level& level) {
  if (level.unwritten.empty()) return;
  const std::uint64_t offset = file_.append(level.unwritten).offset;
  for (; level.written_tiles < level.tiles.size(); ++level.written_tiles) {
    level.tiles[level.written_tiles].offset_and_runs += offset << 8;
  }
  level.unwritten.clear();
}

}  // namespace rankscope
