#include "server/query/palettes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <span>
#include <utility>
#include <vector>

#include "proto/frame.pb.h"

namespace rankscope {
namespace {

/// With fewer rows the palettes take as many bytes as they save.
constexpr std::size_t kFewestPaletteRows = 16;
constexpr std::size_t kLargestPalette = 255;

/// Numbers the distinct cells of a batch from 1, so that they can be counted in arrays. A cell is its bytes.
class CellNumbers {
 public:
  /// Starts again, for at most so many cells.
  void prepare(std::size_t count) {
    for (const std::uint32_t place : places_) table_[place] = 0;
    places_.clear();
    cells_.assign(1, UINT64_MAX);
    table_.resize(std::max({table_.size(), std::bit_ceil(4 * count), kLeastPlaces}));
  }
  /// Writes the numbers of `cells` to places that lie `stride` apart.
  void look_up(std::span<const std::uint64_t> cells, std::uint32_t* numbers, std::size_t stride) {
    const std::uint32_t* const table = table_.data();
    const std::size_t mask = table_.size() - 1;
    const std::uint64_t* known = cells_.data();
    for (const std::uint64_t cell : cells) {
      std::uint32_t number = table[home_of(cell) & mask];
      if (known[number] != cell) [[unlikely]] {
        number = find_or_add(cell);
        known = cells_.data();
      }
      *numbers = number;
      numbers += stride;
    }
  }
  /// By number.
  std::span<const std::uint64_t> cells() const { return cells_; }

 private:
  /// Shares take six bits. So the cells of up to 8,192 contexts never collide, and those of one lie together.
  static constexpr std::size_t kLeastPlaces = 1 << 19;
  static std::size_t home_of(std::uint64_t cell) {
    return (cell >> 8 << 6) + (cell & 0xff) + (cell >> 21) * kOdd;
  }
  static constexpr std::size_t kOdd = 0x9e3779b1;

  [[gnu::noinline]] std::uint32_t find_or_add(std::uint64_t cell) {
    for (std::size_t probe = home_of(cell);; probe += kOdd) {
      const std::size_t place = probe & (table_.size() - 1);
      if (table_[place] == 0) {
        table_[place] = static_cast<std::uint32_t>(cells_.size());
        cells_.push_back(cell);
        places_.push_back(static_cast<std::uint32_t>(place));
      }
      if (cells_[table_[place]] == cell) return table_[place];
    }
  }

  std::vector<std::uint32_t> table_;
  std::vector<std::uint32_t> places_;  ///< That are taken.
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
    present_.resize(counts_.size());

    std::vector<std::uint64_t> by_commonest;  // A cell's number << 32 | its column.
    by_commonest.reserve(columns);
    for (std::uint32_t column = 0; column < columns; ++column)
      by_commonest.push_back(std::uint64_t{commonest_in(column)} << 32 | column);
    boost::sort::pdqsort(by_commonest.begin(), by_commonest.end());

    pb::Palettes& palettes = *batch.mutable_palettes();
    palettes.mutable_of_columns()->Resize(static_cast<int>(columns), 0);
    palettes.mutable_picks()->resize(rows * columns);
    entries_.clear();
    std::vector<std::uint32_t> alike;
    for (std::size_t i = 0; i < columns; ++i) {
      alike.push_back(static_cast<std::uint32_t>(by_commonest[i]));
      if (i + 1 < columns && by_commonest[i + 1] >> 32 == by_commonest[i] >> 32) continue;
      add_palette(alike, palettes);
      alike.clear();
    }
    rewrite_planes(batch);
  }

 private:
  std::span<const std::uint32_t> column_of(std::uint32_t column) const {
    return std::span(by_column_).subspan(column * stride_, rows_);
  }

  /// Loads several cells before it visits them. Many servers let no load pass a store of unknown address.
  template <class Visit>
  [[gnu::always_inline]] void for_each_in(std::uint32_t column, Visit visit) const {
    std::span<const std::uint32_t> cells = column_of(column);
    for (; cells.size() >= 4; cells = cells.subspan(4)) {
      const std::uint32_t a = cells[0], b = cells[1], c = cells[2], d = cells[3];
      visit(a), visit(b), visit(c), visit(d);
    }
    for (const std::uint32_t cell : cells) visit(cell);
  }

  void number_cells(const pb::RowBatch& batch) {
    numbers_.prepare(rows_ * columns_);
    stride_ = rows_ | 16;  // Columns a power of two apart would compete for a few lines of the cache.
    by_column_.resize(stride_ * columns_);
    std::size_t offset = 0;
    std::uint32_t* numbers = by_column_.data();
    std::vector<std::uint64_t> cells(columns_);
    const std::string zeros(columns_, '\0');  // For the planes that the batch lacks.
    for (const std::uint32_t runs : batch.run_counts()) {
      offset += runs;
      if (runs > 0) continue;
      const auto plane = [&](int p) {
        return reinterpret_cast<const std::uint8_t*>(p < batch.planes_size() ? batch.planes(p).data() + offset
                                                                             : zeros.data());
      };
      const std::array low{plane(0), plane(1), plane(2)};
      for (std::size_t i = 0; std::uint64_t & cell : cells) {
        cell = low[0][i] | low[1][i] << 8 | low[2][i] << 16;
        ++i;
      }
      for (int p = std::ssize(low); p < batch.planes_size(); ++p) {
        for (const std::uint8_t* byte = plane(p); std::uint64_t & cell : cells)
          cell |= std::uint64_t{*byte++} << 8 * p;
      }
      numbers_.look_up(cells, numbers++, stride_);
      offset += columns_;
    }
  }

  std::uint32_t commonest_in(std::uint32_t column) {
    std::uint64_t most = 0;  // A count << 32 | its cell's number.
    std::uint32_t* const counts = counts_.data();
    for_each_in(column, [&](std::uint32_t cell) {
      most = std::max(most, std::uint64_t{++counts[cell]} << 32 | cell);
    });
    for_each_in(column, [&](std::uint32_t cell) { counts[cell] = 0; });
    return static_cast<std::uint32_t>(most);
  }

  void add_palette(std::span<const std::uint32_t> columns, pb::Palettes& palettes) {
    std::uint32_t* const counts = counts_.data();
    std::uint32_t* present = present_.data();
    for (const std::uint32_t column : columns) {
      for_each_in(column, [&](std::uint32_t cell) {
        if (counts[cell]++ == 0) *present++ = cell;
      });
    }
    // A cell that comes once costs less outside the palette.
    std::vector<std::uint64_t> common;  // A count << 32 | its cell.
    for (const std::uint32_t cell : std::span(present_.data(), present)) {
      pick_of_[cell] = 0;
      if (const std::uint32_t count = std::exchange(counts_[cell], 0); count > 1)
        common.push_back(std::uint64_t{count} << 32 | cell);
    }
    boost::sort::pdqsort(common.begin(), common.end(), std::greater<std::uint64_t>());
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
