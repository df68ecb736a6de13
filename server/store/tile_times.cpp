#include "server/store/tile_times.h"

namespace rankscope {
namespace {

constexpr std::size_t kQuarterCells = kTileCells / 4;

/// Merges cells of `a` with the same of `b`, for a quarter of a tile. Cell i is written from `ends[i]` on,
/// and `ends[i + 2]` is set to its end, so two streams grow by turns.
struct QuarterMerge {
  using Ends = std::array<ContextTime*, 2 + kQuarterCells>;

  const ContextTime* a;
  const ContextTime* b;
  ContextTime* out;
  ContextTime** end;

  /// The order of contexts and the lengths of cells are random, so there is no branch on either.
  [[gnu::always_inline]] void step() {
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
};

/// Each step of a merge waits for the one before, so two take little longer than one.
void merge_quarters(QuarterMerge one, QuarterMerge other) {
  ContextTime** const one_end = one.end + kQuarterCells;
  ContextTime** const other_end = other.end + kQuarterCells;
  while (one.end != one_end && other.end != other_end) {
    one.step();
    other.step();
  }
  while (one.end != one_end) one.step();
  while (other.end != other_end) other.step();
}

}  // namespace

ContextTime* TileTimes::Stream::room(std::size_t count) {
  if (times.size() < used + count) times.resize(used + count);
  return times.data() + used;
}

void TileTimes::clear() {
  for (Stream& stream : streams_) stream.used = 0;
  cell_count_ = undecided_count_ = 0;
}

void TileTimes::add_half(const TileTimes& below) {
  // By quarter of this tile: the times that it reads from each stream below, and the most that it writes to
  // each.
  std::array<std::array<std::size_t, 2>, 2> read{};
  std::array<std::array<std::size_t, 2>, 2> most{};
  for (std::uint32_t cell = 0; cell < kTileCells; cell += 4) {
    const Summary* const four = &below.cells_[cell];
    const std::size_t quarter = cell / (kTileCells / 2);
    read[quarter][0] += four[0].count + four[2].count;
    read[quarter][1] += four[1].count + four[3].count;
    most[quarter][0] += four[0].count + four[1].count;
    most[quarter][1] += four[2].count + four[3].count;
  }
  QuarterMerge::Ends early{streams_[0].room(most[0][0] + most[1][0]),
                           streams_[1].room(most[0][1] + most[1][1])};
  QuarterMerge::Ends late{early[0] + most[0][0], early[1] + most[0][1]};
  const ContextTime* const a = below.streams_[0].times.data();
  const ContextTime* const b = below.streams_[1].times.data();
  merge_quarters({a, b, early[0], &early[2]}, {a + read[0][0], b + read[0][1], late[0], &late[2]});
  add_quarter(below, 0, early);
  add_quarter(below, 1, late);
  for (std::size_t stream = 0; stream < 2; ++stream) {  // Closes the gap between the quarters.
    std::memmove(early[kQuarterCells + stream], late[stream],
                 (late[kQuarterCells + stream] - late[stream]) * sizeof(ContextTime));
  }
}

void TileTimes::add_quarter(const TileTimes& below, std::size_t quarter, std::span<ContextTime* const> ends) {
  const Summary* const halves = &below.cells_[2 * kQuarterCells * quarter];
  for (std::size_t cell = 0; cell < kQuarterCells; ++cell) {
    const Summary& left = halves[2 * cell];
    const Summary& right = halves[2 * cell + 1];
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
