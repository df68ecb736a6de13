#include "server/store/track_rows.h"

namespace rankscope {
namespace {

bool has_level(const TrackLayout& layout, int level) {
  return static_cast<std::uint32_t>(level) - layout.lowest_level < layout.level_count;
}

/// Whether its steps are few enough to be held in memory. They are, up to the index's highest level.
bool has_few_steps(const StepSource& steps, Interval window, std::uint32_t cells) {
  constexpr std::uint64_t kMostStepsACell = 8;
  const auto step_at = [&](Time time) {
    return steps.likely_step(std::clamp(time, steps.layout().begin, steps.layout().end + 1));
  };
  return step_at(window.end) - step_at(window.begin) <= kMostStepsACell * std::max(cells, kTileCells);
}

}  // namespace

std::span<const TileRecord> RowPainter::tiles(const TrackLayout& layout, const CellRange& range) const {
  if (!has_level(layout, range.level)) return {};
  const CheckedFile& file = trace_.file(layout.index_file);
  const LevelRecord level = CheckedArray<LevelRecord>(file, layout.levels_offset,
                                                      layout.level_count)[range.level - layout.lowest_level];
  const CheckedArray<TileRecord> all(file, level.tiles_offset, level.tile_count);
  const auto before = [&](std::int64_t number) -> std::uint64_t {
    // Most levels have no gaps, and then the place follows from the number.
    const std::uint64_t guess =
        all.empty() ? 0 : static_cast<std::uint64_t>(number) - static_cast<std::uint64_t>(all[0].number);
    if (guess < all.size() && all[guess].number == number) return guess;
    return all.count_while([&](const TileRecord& tile) { return tile.number < number; });
  };
  const std::uint64_t first = before(range.first >> kTileShift);
  return file.read_array<TileRecord>(level.tiles_offset + first * sizeof(TileRecord),
                                     before(((range.end() - 1) >> kTileShift) + 1) - first);
}

void RowPainter::prefetch(std::span<const Item> tracks, const CellRange& range) const {
  // The directories of the coarser levels lie just before the table of levels.
  for (const Item track : tracks) {
    const TrackLayout& layout = trace_.layout(track.id);
    if (!has_level(layout, range.level)) continue;
    const std::uint64_t lead = std::min(layout.levels_offset, kCheckedPage / 4);
    trace_.file(layout.index_file)
        .prefetch(layout.levels_offset - lead, lead + layout.level_count * sizeof(LevelRecord));
  }
  const std::uint64_t tile_size = std::uint64_t{CellPlanes::needed_for(trace_.tree())} * kTileCells;
  for (const Item track : tracks) {
    const TrackLayout& layout = trace_.layout(track.id);
    if (const auto kept = tiles(layout, range); !kept.empty()) {
      const std::uint64_t first = kept.front().offset_and_runs >> 8;
      const std::uint64_t size = (kept.back().offset_and_runs >> 8) - first + 1;
      trace_.file(layout.index_file).prefetch(first, std::min(size, kept.size() * tile_size));
    }
  }
}

template <class Cursor>
void RowPainter::scan(Cursor& cursor, const CellRange& range, Row& row) {
  const CallTree& tree = trace_.tree();
  scanner_.scan(
      cursor, range.level, range.first, range.end(),
      [&](std::int64_t count, ContextId context) {
        row.add(Cell::filled(tree, context), static_cast<std::uint32_t>(count));
      },
      [&](const Mixture& mixture) {
        const ContextId shown = mixture.needs_heavy_path() ? heavy_path_(mixture.times) : mixture.shown;
        row.add(Cell::of(shown, mixture.active, mixture.waiting, range.level), 1);
      });
}

void RowPainter::paint(TrackId track, const CellRange& range, Row& row) {
  StepSource steps = trace_.steps(track);
  const std::span<const TileRecord> kept = tiles(steps.layout(), range);
  ChangeCursor cursor(steps);
  const bool has_work = steps.layout().active > 0;
  if (has_work && trace_.track(track).side() == Side::gpu) cursor.show_only_gpu_work(trace_.tree());
  std::int64_t painted = range.first;
  const auto scan_until = [&](std::int64_t end) {
    if (end <= painted) return;
    const CellRange gap{range.level, painted, static_cast<std::uint32_t>(end - painted)};
    const Interval window{painted << range.level, end << range.level};
    if (!has_few_steps(steps, window, gap.count)) return scan(cursor, gap, row);
    steps.expect(window, records_);
    changes_.read(cursor, window);
    if (dense_.suits(changes_, gap)) return dense_.paint(changes_, gap, row.extend(gap.count));
    scan(changes_, gap, row);
  };
  for (const TileRecord& tile : kept) {
    if (tile.number < painted >> kTileShift || tile.number > (range.end() - 1) >> kTileShift)
      inconsistent_store();
    scan_until(tile.number << kTileShift);
    copy_tile(steps.layout(), tile, range, row);
    painted = (tile.number + 1) << kTileShift;
  }
  scan_until(range.end());
  if (!has_work) row.mark_idle();
}

void RowPainter::copy_tile(const TrackLayout& layout, const TileRecord& tile, const CellRange& range,
                           Row& row) const {
  const std::int64_t base = tile.number << kTileShift;
  auto cell = static_cast<std::uint32_t>(std::max(base, range.first) - base);
  const auto end = static_cast<std::uint32_t>(std::min(base + kTileCells, range.end()) - base);
  const unsigned planes = CellPlanes::needed_for(trace_.tree());
  const std::size_t runs = tile.offset_and_runs & 0xff;
  const std::size_t size = runs == 0 ? planes * kTileCells : runs * (1 + planes);
  const CheckedFile& file = trace_.file(layout.index_file);
  const std::uint8_t* bytes = file.read_array<std::uint8_t>(tile.offset_and_runs >> 8, size).data();
  if (runs == 0) return row.add(bytes + cell, kTileCells, end - cell);
  for (const std::uint8_t* run = bytes; run < bytes + size; run += 1 + planes) {
    const std::uint32_t run_end = std::min(run[0] + 1U, end);
    Cell value{kIdle, run[1]};
    for (unsigned p = planes; p > 1; --p) value.context = value.context << 8 | run[p];
    if (run_end > cell) row.add(value, run_end - cell);
    cell = std::max(cell, run_end);
  }
  if (cell != end) inconsistent_store();
}

}  // namespace rankscope
