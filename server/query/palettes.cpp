#include "server/query/palettes.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "proto/frame.pb.h"

namespace rankscope {
namespace {

/// With fewer rows the palettes take as many bytes as they save.
constexpr std::size_t kFewestPaletteRows = 16;
constexpr std::size_t kLargestPalette = 255;

/// Numbers the distinct cells of a batch from 0, so that they can be counted in arrays. A cell is its bytes.
class CellNumbers {
 public:
  void clear() {
    cells_.clear();
    resize(kFirstBits);
  }
  std::uint32_t of(std::uint64_t cell) {
    Entry& entry = find(cell);
    if (entry.cell == cell) [[likely]]
      return entry.number;
    entry = {cell, static_cast<std::uint32_t>(cells_.size())};
    cells_.push_back(cell);
    if (4 * cells_.size() > table_.size()) resize(bits_ + 1);
    return static_cast<std::uint32_t>(cells_.size() - 1);
  }
  /// By number.
  std::span<const std::uint64_t> cells() const { return cells_; }

 private:
  static constexpr int kFirstBits = 12;
  static constexpr std::uint64_t kFree = UINT64_MAX;
  struct Entry {
    std::uint64_t cell = kFree;
    std::uint32_t number = 0;
  };

  Entry& find(std::uint64_t cell) {
    std::size_t place = cell * 0x9e3779b97f4a7c15 >> (64 - bits_);
    while (table_[place].cell != cell && table_[place].cell != kFree)
      place = (place + 1) & (table_.size() - 1);
    return table_[place];
  }
  void resize(int bits) {
    bits_ = bits;
    table_.assign(std::size_t{1} << bits, {});
    for (std::uint32_t number = 0; number < cells_.size(); ++number)
      find(cells_[number]) = {cells_[number], number};
  }

  std::vector<Entry> table_;
  int bits_ = 0;
  std::vector<std::uint64_t> cells_;
};

class PaletteMaker {
 public:
  void rewrite(pb::RowBatch& batch, std::size_t rows, std::uint32_t columns) {
    rows_ = rows;
    columns_ = columns;
    number_cells(batch);
    counts_.assign(numbers_.cells().size(), 0);
    pick_of_.resize(counts_.size());

    std::vector<std::pair<std::uint32_t, std::uint32_t>> by_commonest;
    by_commonest.reserve(columns);
    for (std::uint32_t column = 0; column < columns; ++column)
      by_commonest.emplace_back(commonest_in(column), column);
    std::ranges::sort(by_commonest);

    pb::Palettes& palettes = *batch.mutable_palettes();
    palettes.mutable_of_columns()->Resize(static_cast<int>(columns), 0);
    palettes.mutable_picks()->resize(rows * columns);
    entries_.clear();
    std::vector<std::uint32_t> alike;
    for (std::size_t i = 0; i < columns; ++i) {
      alike.push_back(by_commonest[i].second);
      if (i + 1 < columns && by_commonest[i + 1].first == by_commonest[i].first) continue;
      add_palette(alike, palettes);
      alike.clear();
    }
    rewrite_planes(batch);
  }

 private:
  std::span<const std::uint32_t> column_of(std::uint32_t column) const {
    return std::span(by_column_).subspan(column * stride_, rows_);
  }

  void number_cells(const pb::RowBatch& batch) {
    numbers_.clear();
    stride_ = rows_ | 16;  // Columns a power of two apart would compete for a few lines of the cache.
    by_column_.resize(stride_ * columns_);
    std::size_t offset = 0;
    std::size_t row = 0;
    const std::string zeros(columns_, '\0');  // For the planes that the batch lacks.
    for (const std::uint32_t runs : batch.run_counts()) {
      offset += runs;
      if (runs > 0) continue;
      const auto plane = [&](int p) {
        return reinterpret_cast<const std::uint8_t*>(p < batch.planes_size() ? batch.planes(p).data() + offset
                                                                             : zeros.data());
      };
      const std::array bytes{plane(0), plane(1), plane(2), plane(3), plane(4)};
      std::uint32_t* const numbers = by_column_.data() + row++;
      for (std::size_t i = 0, width = columns_, stride = stride_; i < width; ++i) {
        const std::uint32_t low = bytes[0][i] | bytes[1][i] << 8 | bytes[2][i] << 16;
        const std::uint64_t high = bytes[3][i] | bytes[4][i] << 8;
        numbers[i * stride] = numbers_.of(high << 24 | low);
      }
      offset += columns_;
    }
  }

  std::uint32_t commonest_in(std::uint32_t column) {
    std::uint64_t most = 0;  // A count << 32 | its cell's number.
    for (const std::uint32_t cell : column_of(column))
      most = std::max(most, std::uint64_t{++counts_[cell]} << 32 | cell);
    for (const std::uint32_t cell : column_of(column)) counts_[cell] = 0;
    return static_cast<std::uint32_t>(most);
  }

  void add_palette(std::span<const std::uint32_t> columns, pb::Palettes& palettes) {
    present_.clear();
    for (const std::uint32_t column : columns) {
      for (const std::uint32_t cell : column_of(column)) {
        if (counts_[cell]++ == 0) present_.push_back(cell);
      }
    }
    // A cell that comes once costs less outside the palette.
    std::vector<std::uint64_t> common;  // A count << 32 | its cell.
    for (const std::uint32_t cell : present_) {
      pick_of_[cell] = 0;
      if (const std::uint32_t count = std::exchange(counts_[cell], 0); count > 1)
        common.push_back(std::uint64_t{count} << 32 | cell);
    }
    std::ranges::sort(common, std::greater());
    common.resize(std::min(common.size(), kLargestPalette));
    for (std::uint8_t pick = 0; const std::uint64_t counted : common) {
      const auto cell = static_cast<std::uint32_t>(counted);
      pick_of_[cell] = ++pick;
      entries_.push_back(numbers_.cells()[cell]);
    }

    char* const picks = palettes.mutable_picks()->data();
    const std::uint8_t* const pick_of = pick_of_.data();
    for (const std::size_t width = columns_; const std::uint32_t column : columns) {
      palettes.set_of_columns(static_cast<int>(column), palettes.sizes_size());
      for (std::size_t place = column; const std::uint32_t cell : column_of(column)) {
        picks[place] = static_cast<char>(pick_of[cell]);
        place += width;
      }
    }
    palettes.add_sizes(static_cast<std::uint32_t>(common.size()));
  }

  void rewrite_planes(pb::RowBatch& batch) const {
    std::vector<std::size_t> kept;  // The places of the runs, and of the cells that no palette gives.
    std::string_view picks = batch.palettes().picks();
    std::size_t offset = 0;
    for (const std::uint32_t runs : batch.run_counts()) {
      for (std::uint32_t run = 0; run < runs; ++run) kept.push_back(offset++);
      if (runs > 0) continue;
      const std::string_view row = picks.substr(0, columns_);
      for (std::size_t column = row.find('\0'); column < columns_; column = row.find('\0', column + 1))
        kept.push_back(offset + column);
      picks.remove_prefix(columns_);
      offset += columns_;
    }
    std::string shorter(entries_.size() + kept.size(), '\0');
    for (int shift = 0; std::string & plane : *batch.mutable_planes()) {
      char* out = shorter.data();
      for (const std::uint64_t cell : entries_) *out++ = static_cast<char>(cell >> shift);
      for (const std::size_t place : kept) *out++ = plane[place];
      plane = shorter;
      shift += 8;
    }
  }

  std::size_t rows_ = 0;  ///< That are plain.
  std::uint32_t columns_ = 0;
  CellNumbers numbers_;
  std::vector<std::uint32_t> by_column_;  ///< The numbers of their cells; `stride_` for each column.
  std::size_t stride_ = 0;
  std::vector<std::uint32_t> counts_;  ///< By number. Zero between uses.
  std::vector<std::uint8_t> pick_of_;  ///< By number, for the latest palette.
  std::vector<std::uint32_t> present_;
  std::vector<std::uint64_t> entries_;  ///< The cells of all palettes.
};

}  // namespace

void use_palettes(pb::RowBatch& batch, std::uint32_t columns) {
  const auto plain_rows = static_cast<std::size_t>(std::ranges::count(batch.run_counts(), 0U));
  if (plain_rows < kFewestPaletteRows) return;
  thread_local PaletteMaker maker;  // Keeps its memory.
  maker.rewrite(batch, plain_rows, columns);
}

}  // namespace rankscope
