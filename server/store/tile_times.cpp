#include "server/store/tile_times.h"

namespace rankscope {
namespace {

constexpr std::size_t kMostTimesKept = std::size_t{1} << 18;

/// Merges each cell of `a` with the same of `b`. Cell i is written from `ends[i]` on, and `ends[i + 2]` is
/// set to its end, so two streams grow by turns. The order of contexts and the lengths of cells are random,
/// so there is no branch on either.
void merge_cells(const ContextTime* a, const ContextTime* b, std::span<ContextTime*> ends) {
  ContextTime* out = ends[0];
  for (auto end = ends.begin() + 2; end != ends.end();) {
    const auto take_a = static_cast<Time>(a->context <= b->context);
    const auto take_b = static_cast<Time>(b->context <= a->context);
    const ContextId least = std::min(a->context, b->context);
    *out++ = {least, a->time * take_a + b->time * take_b};
    a += take_a;
    b += take_b;
    *end = out;
    const auto closed = static_cast<std::ptrdiff_t>(least == kNone);
    out = end[-closed];
    end += closed;
  }
}

}  // namespace

ContextTime* TileTimes::Stream::room(std::size_t count) {
  if (times.size() < used + count) {
    const std::size_t size = used + count + std::min(used + count, kMostTimesKept / 2);
    times.reserve(size);
    times.resize(size);
  }
  return times.data() + used;
}

void TileTimes::clear() {
  for (Stream& stream : streams_) stream.used = 0;
  cell_count_ = undecided_count_ = 0;
}

void TileTimes::trim() {
  for (Stream& stream : streams_) {
    if (stream.times.size() > kMostTimesKept) stream = {};
  }
}

void TileTimes::add_half(const TileTimes& below) {
  std::array<std::size_t, 2> most{};
  for (std::uint32_t cell = 0; cell < kTileCells; cell += 4) {
    most[0] += below.cells_[cell].count + below.cells_[cell + 1].count;
    most[1] += below.cells_[cell + 2].count + below.cells_[cell + 3].count;
  }
  std::array<ContextTime*, 2 + kTileCells / 2> ends{streams_[0].room(most[0]), streams_[1].room(most[1])};
  merge_cells(below.streams_[0].times.data(), below.streams_[1].times.data(), ends);

  for (std::size_t cell = 0; cell < kTileCells / 2; ++cell) {
    const Summary& left = below.cells_[2 * cell];
    const Summary& right = below.cells_[2 * cell + 1];
    const auto count = static_cast<std::uint32_t>(ends[cell + 2] - ends[cell]);
    Summary sum{left.active + right.active, left.waiting + right.waiting, count, kIdle};
    if (left.active == 0 || right.active == 0) {
      sum.shown = right.active > 0 || left.shown == kIdle ? right.shown : left.shown;
      close_cell(sum, true);
      continue;
    }
    // What wins at every fork in both halves also wins in their sum.
    const auto agreed = static_cast<std::size_t>(left.shown == right.shown);
    sum.shown = std::array{HeavyPath::of_two({ends[cell], count - 1}), left.shown}[agreed];
    close_cell(sum, (agreed | static_cast<std::size_t>(count - 1 <= 2)) != 0);
  }
}

void TileTimes::finish(HeavyPath& heavy_path, int level, const CellPlanes& cells) {
  std::array<HeavyPath::Question, kTileCells> questions;
  for (std::uint32_t i = 0; i < undecided_count_; ++i) {
    const auto [cell, first] = undecided_[i];
    questions[i] = {streams_[cell % 2].times.data() + first, cells_[cell].count - 1, &cells_[cell].shown};
  }
  heavy_path.answer_all(std::span(questions).first(undecided_count_), level);

  std::uint8_t* const shares = cells.planes[0];
  for (std::uint32_t i = 0; i < kTileCells; ++i) {
    shares[i] = static_cast<std::uint8_t>(Cell::of(kIdle, cells_[i].active, cells_[i].waiting, level).shares);
  }
  for (unsigned p = 1; p < cells.count; ++p) {
    std::uint8_t* const plane = cells.planes[p];
    for (std::uint32_t i = 0; i < kTileCells; ++i)
      plane[i] = static_cast<std::uint8_t>(cells_[i].shown >> 8 * (p - 1));
  }
}

}  // namespace rankscope
