#include "server/store/tile_builder.h"

namespace rankscope {
namespace {

/// A tile is kept if this many blocks begin in it. With fewer, its cells have under four steps each,
/// and scanning those is nearly as quick as copying.
constexpr std::ptrdiff_t kBlocksForTile = 4;
constexpr std::size_t kMostTileRuns = 96;
/// A level keeps its memory up to this many times. With millions of contexts, every upper level would hold
/// them all.
constexpr std::size_t kMostTimesKept = std::size_t{1} << 18;
constexpr std::size_t kTileWriteBytes = std::size_t{256} << 10;

}  // namespace

ContextTime* TileBuilder::Mixtures::room(std::size_t count) {
  if (times.size() <= used + count) {
    const std::size_t size = used + count + 1 + std::min(used + count, kMostTimesKept);
    times.reserve(size);
    times.resize(size);
  }
  return times.data() + used;
}

void TileBuilder::Mixtures::add_cell(std::size_t count, Time active, Time waiting, ContextId shown) {
  used += count;
  times[used++] = {kNone, 0};
  cells[cell_count++] = {used, active, waiting, shown};
}

TileBuilder::TileBuilder(const CallTree& tree, CheckedFileWriter& file, int top_level)
    : tree_(tree),
      file_(file),
      planes_(CellPlanes::needed_for(tree)),
      scanner_(tree),
      heavy_path_(tree),
      levels_(top_level + 1) {}

void TileBuilder::build(const StepSource& steps, std::span<const Time> block_times, TrackLayout& layout,
                        const Progress& progress) {
  if (std::ssize(block_times) < kBlocksForTile) return;
  StepCursor cursor(steps);
  cursor_ = &cursor;
  block_times_ = block_times;
  progress_ = &progress;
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
  (*progress_)(cursor_->step());
  Mixtures& mixtures = levels_[level].mixtures;
  mixtures.used = mixtures.cell_count = 0;
  for (const std::int64_t half : {2 * tile, 2 * tile + 1}) {
    if (level > 0 && worth_keeping(level - 1, half)) {
      build_tile(level - 1, half);
      Mixtures& below = levels_[level - 1].mixtures;
      add_merged_half(below, mixtures);
      if (below.times.size() > 2 * kMostTimesKept) below.times = std::vector<ContextTime>();
    } else {
      add_scanned_half(level, half);
    }
  }
  encode(level, tile);
}

void TileBuilder::add_scanned_half(int level, std::int64_t half) {
  Mixtures& mixtures = levels_[level].mixtures;
  const auto on_filled = [&](std::int64_t count, ContextId context) {
    const Time active = context == kIdle ? 0 : Time{1} << level;
    for (; count > 0; --count) {
      *mixtures.room(1) = {context, active};
      mixtures.add_cell(context == kIdle ? 0 : 1, active, tree_.waiting(context) ? active : 0, context);
    }
  };
  const auto on_mixture = [&](const CellScanner::Mixture& mixture) {
    ContextTime* out = mixtures.room(mixture.times.size());
    for (const ContextTime& entry : mixture.times) *out++ = {entry.context, entry.time};
    mixtures.add_cell(mixture.times.size(), mixture.active, mixture.waiting, shown_in(mixture, heavy_path_));
  };
  scanner_.scan(*cursor_, level, half * (kTileCells / 2), (half + 1) * (kTileCells / 2), on_filled,
                on_mixture);
}

void TileBuilder::add_merged_half(const Mixtures& below, Mixtures& mixtures) {
  ContextTime* out = mixtures.room(below.used);
  const ContextTime* b = below.times.data();
  for (std::uint32_t cell = 0; cell < kTileCells; cell += 2) {
    const Mixtures::Summary& left = below.cells[cell];
    const Mixtures::Summary& right = below.cells[cell + 1];
    const ContextTime* const first = out;
    const ContextTime* a = std::exchange(b, below.times.data() + left.end);
    // Each list ends with a context above all others. The order is random, so there is no branch on it.
    for (ContextId least = 0; least != kNone; ++out) {
      const auto take_a = static_cast<Time>(a->context <= b->context);
      const auto take_b = static_cast<Time>(b->context <= a->context);
      least = std::min(a->context, b->context);
      *out = {least, (a->time & -take_a) + (b->time & -take_b)};
      a += take_a;
      b += take_b;
    }
    const CellScanner::Mixture both{{first, out - 1},
                                    left.active + right.active,
                                    left.waiting + right.waiting,
                                    left.shown != kIdle ? left.shown : right.shown};
    // What wins at every fork in both halves also wins in their sum.
    const ContextId shown = left.shown == right.shown ? left.shown : shown_in(both, heavy_path_);
    mixtures.add_cell(both.times.size(), both.active, both.waiting, shown);
  }
}

void TileBuilder::encode(int level, std::int64_t tile) {
  Level& state = levels_[level];
  std::array<std::uint8_t, std::size_t{CellPlanes::kMostPlanes} * kTileCells> bytes;
  const auto cells = CellPlanes::packed(bytes.data(), planes_, kTileCells);
  for (std::uint32_t i = 0; i < kTileCells; ++i) {
    const Mixtures::Summary& cell = state.mixtures.cells[i];
    cells.set(i, Cell::of(cell.shown, cell.active, cell.waiting, level));
  }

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
