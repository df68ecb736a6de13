#include "server/store/track_rows.h"

namespace rankscope {
namespace {

constexpr std::uint32_t kSamplesPerRow = 256;

bool has_level(const TrackLayout& layout, int level) {
  return static_cast<std::uint32_t>(level) - layout.lowest_level < layout.level_count;
}

/// The last record at `time` or before. Samples are evenly spaced, so a few interpolations nearly always find
/// it, and they touch fewer pages than halving would.
std::uint64_t record_at(const SourceRecords& records, Time time, std::uint64_t low) {
  std::uint64_t high = records.size() - 1;
  for (int round = 0; high - low > 1; ++round) {
    const auto low_time = static_cast<double>(records.time(low));
    const double share =
        (static_cast<double>(time) - low_time) / (static_cast<double>(records.time(high)) - low_time);
    const bool interpolate = round < 8 && share >= 0 && share <= 1;
    const auto stride =
        static_cast<std::uint64_t>((interpolate ? share : 0.5) * static_cast<double>(high - low));
    const std::uint64_t guess = std::clamp(low + stride, low + 1, high - 1);
    (records.time(guess) <= time ? low : high) = guess;
  }
  return low;
}

}  // namespace

std::span<const TileRecord> RowPainter::tiles(const TrackLayout& layout, const CellRange& range) const {
  if (!has_level(layout, range.level)) return {};
  const CheckedFile& file = trace_.file(layout.index_file);
  const LevelRecord level = CheckedArray<LevelRecord>(file, layout.levels_offset,
                                                      layout.level_count)[range.level - layout.lowest_level];
  const CheckedArray<TileRecord> all(file, level.tiles_offset, level.tile_count);
  const auto before = [&](std::int64_t number) {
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

void RowPainter::paint(TrackId track, const CellRange& range, Row& row) {
  const StepSource steps = trace_.steps(track);
  StepCursor cursor(steps);
  const CallTree& tree = trace_.tree();
  std::int64_t painted = range.first;
  const auto scan_until = [&](std::int64_t end) {
    if (end <= painted) return;

    scanner_.scan(
        cursor, range.level, painted, end,
        [&](std::int64_t count, ContextId context) {
          row.add(Cell::filled(tree, context), static_cast<std::uint32_t>(count));
        },
        [&](const CellScanner::Mixture& mixture) {
          row.add(Cell::of(shown_in(mixture, heavy_path_), mixture.active, mixture.waiting, range.level), 1);
        });
  };
  for (const TileRecord& tile : tiles(steps.layout(), range)) {
    if (tile.number < painted >> kTileShift || tile.number > (range.end() - 1) >> kTileShift)
      inconsistent_store();
    scan_until(tile.number << kTileShift);
    copy_tile(steps.layout(), tile, range, row);
    painted = (tile.number + 1) << kTileShift;
  }
  scan_until(range.end());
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

void sample_row(const Trace& trace, TrackId track, const CellRange& range, Row& row) {
  const TrackLayout& layout = trace.layout(track);
  const SourceRecords records = trace.records(layout);
  const std::uint32_t width = (range.count + kSamplesPerRow - 1) / kSamplesPerRow;
  std::uint64_t record = 0;
  for (std::uint32_t column = 0; column < range.count; column += width) {
    const std::uint32_t cells = std::min(width, range.count - column);
    const Time time = (range.first + column + cells / 2) << range.level;
    ContextId context = kIdle;
    if (layout.begin <= time && time < layout.end) {
      record = record_at(records, time, record);
      context = trace.record_ids().context(records.id(record));
    }
    row.add(Cell::filled(trace.tree(), context), cells);
  }
}

}  // namespace rankscope
