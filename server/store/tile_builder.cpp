#include "server/store/tile_builder.h"

namespace rankscope {
namespace {

/// A tile is kept if this many blocks begin in it. With fewer, its cells have under four steps each,
/// and scanning those is nearly as quick as copying.
constexpr std::ptrdiff_t kBlocksForTile = 4;
/// Half as many do where most steps repeat the one before, as samples do. Drawing a tile from the few changes
/// adds little to an import, and saves each frame from reading all the repeats.
constexpr std::ptrdiff_t kBlocksForTileOfRepeats = 2;
constexpr std::size_t kMostTileRuns = 96;
constexpr std::size_t kTileWriteBytes = std::size_t{256} << 10;

}  // namespace

TileBuilder::TileBuilder(const CallTree& tree, CheckedFileWriter& file, int top_level)
    : tree_(tree),
      file_(file),
      planes_(CellPlanes::needed_for(tree)),
      scanner_(tree),
      heavy_path_(tree),
      dense_(tree, scanner_, heavy_path_),
      levels_(top_level + 1) {}

void TileBuilder::build(ChangeCursor& cursor, std::span<const Time> block_times, TrackLayout& layout) {
  if (std::ssize(block_times) < kBlocksForTile) return;
  cursor_ = &cursor;
  block_times_ = block_times;
  const int top = static_cast<int>(levels_.size()) - 1;
  for (std::int64_t tile = layout.begin >> (top + kTileShift); tile <= layout.end >> (top + kTileShift);
       ++tile) {
    if (has_blocks(kBlocksForTile, top, tile)) spares_.push_back(build_tile(top, tile));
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

bool TileBuilder::has_blocks(std::ptrdiff_t count, int level, std::int64_t tile) const {
  const int shift = level + kTileShift;
  const auto first = std::lower_bound(block_times_.begin(), block_times_.end(), tile << shift);
  return block_times_.end() - first >= count && first[count - 1] >> shift == tile;
}

std::unique_ptr<TileTimes> TileBuilder::build_tile(int level, std::int64_t tile) {
  std::unique_ptr<TileTimes> times;
  for (const std::int64_t half : {2 * tile, 2 * tile + 1}) {
    auto below =
        level > 0 && has_blocks(kBlocksForTile, level - 1, half) ? build_tile(level - 1, half) : nullptr;
    if (!times) times = take_spare();
    if (below) {
      times->add_half(*below);
      spares_.push_back(std::move(below));
    } else {
      add_scanned_half(*times, level, half);
    }
  }
  const auto cells = CellPlanes::packed(bytes_.data(), planes_, kTileCells);
  times->finish(heavy_path_, level, cells);
  encode(level, tile, cells);
  return times;
}

std::unique_ptr<TileTimes> TileBuilder::take_spare() {
  if (spares_.empty()) return std::make_unique<TileTimes>();
  std::unique_ptr<TileTimes> times = std::move(spares_.back());
  spares_.pop_back();
  times->clear();
  return times;
}

void TileBuilder::add_scanned_half(TileTimes& times, int level, std::int64_t half) {
  const auto on_filled = [&](std::int64_t count, ContextId context) {
    const ContextTime only{context, context == kIdle ? 0 : Time{1} << level};
    const Mixture filled{
        {&only, context == kIdle ? 0U : 1U}, only.time, tree_.waiting(context) ? only.time : 0, context};
    for (; count > 0; --count) times.add(filled);
  };
  const auto on_mixture = [&](const Mixture& mixture) { times.add(mixture); };
  const std::int64_t first = half * (kTileCells / 2);
  const std::int64_t end = first + kTileCells / 2;
  // At level 0 any number of steps may share an instant, too many to hold.
  if (level == 0) return scanner_.scan(*cursor_, level, first, end, on_filled, on_mixture);
  changes_.read(*cursor_, {first << level, end << level});
  scanner_.scan(changes_, level, first, end, on_filled, on_mixture);
  add_tile_of_repeats(level - 1, half);
}

void TileBuilder::add_tile_of_repeats(int level, std::int64_t tile) {
  const CellRange range{level, tile << kTileShift, kTileCells};
  if (changes_.contexts().size() > kTileCells || !has_blocks(kBlocksForTileOfRepeats, level, tile) ||
      !dense_.suits(changes_, range)) {
    return;
  }
  const auto cells = CellPlanes::packed(bytes_.data(), planes_, kTileCells);
  dense_.paint(changes_, range, cells);
  encode(level, tile, cells);
}

void TileBuilder::encode(int level, std::int64_t tile, const CellPlanes& cells) {
  Level& state = levels_[level];
  const bool as_runs = cells.find_runs(kTileCells, kMostTileRuns, run_ends_);
  state.tiles.push_back({tile, state.unwritten.size() << 8 | (as_runs ? run_ends_.size() : 0)});
  if (as_runs) {
    for (const std::uint32_t end : run_ends_) {
      state.unwritten += static_cast<char>(end - 1);
      for (unsigned p = 0; p < planes_; ++p) state.unwritten += static_cast<char>(cells.planes[p][end - 1]);
    }
  } else {
    state.unwritten.append(reinterpret_cast<const char*>(cells.planes[0]), std::size_t{planes_} * kTileCells);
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
