#pragma once

#include <array>
#include <vector>

#include "server/store/cell_scanner.h"

namespace rankscope {

/// A tile being built: each context's time in each cell, and what the cell shows.
class TileTimes {
 public:
  void clear();

  /// Adds the next cell.
  void add(const Mixture& mixture);
  /// Adds the next half, from the finished tile of the level below.
  void add_half(const TileTimes& below);
  /// Decides what each cell shows, and writes them all.
  void finish(HeavyPath& heavy_path, int level, const CellPlanes& cells);

 private:
  /// The times of the even cells, or of the odd. Each cell's end with the context kNone, so the level above
  /// is one merge of the two streams.
  struct Stream {
    std::vector<ContextTime> times;  ///< Only grows.
    std::size_t used = 0;

    /// Returns where the next `count` go.
    ContextTime* room(std::size_t count);
  };
  struct Summary {
    Time active;
    Time waiting;
    std::uint32_t count;  ///< Of its times, with the closing one.
    ContextId shown;
  };

  /// A cell whose heavy path takes a search.
  struct Undecided {
    std::uint32_t cell;
    std::size_t first;  ///< In its stream.
  };

  /// `ends` are where the merged times of its cells lie.
  void add_quarter(const TileTimes& below, std::size_t quarter, std::span<ContextTime* const> ends);
  void close_cell(Summary summary, bool decided) {
    undecided_[undecided_count_] = {cell_count_, streams_[cell_count_ % 2].used};
    undecided_count_ += !decided;
    streams_[cell_count_ % 2].used += summary.count;
    cells_[cell_count_++] = summary;
  }

  std::array<Stream, 2> streams_;
  std::array<Summary, kTileCells> cells_;
  std::array<Undecided, kTileCells> undecided_;
  std::uint32_t cell_count_ = 0;
  std::uint32_t undecided_count_ = 0;
};

inline void TileTimes::add(const Mixture& mixture) {
  Stream& stream = streams_[cell_count_ % 2];
  const std::size_t count = mixture.times.size() + 1;
  ContextTime* out =
      stream.used + count <= stream.times.size() ? stream.times.data() + stream.used : stream.room(count);
  for (const ContextTime& entry : mixture.times) *out++ = {entry.context, entry.time};
  *out = {kNone, 0};
  close_cell({mixture.active, mixture.waiting, static_cast<std::uint32_t>(count), mixture.shown},
             !mixture.needs_heavy_path());
}

}  // namespace rankscope
