#include "server/store/dense_cells.h"

namespace rankscope {
namespace {

/// Times are scaled so that a cell is 2^29 long, whatever the level. Seven times that still fits 32 bits, so
/// one word has a cell's waiting time in its low half and its idle time in its high half.
constexpr int kScaledLevel = 29;
constexpr std::uint64_t kScaledCell = std::uint64_t{1} << kScaledLevel;
constexpr std::uint64_t kBothHalves = 1 + (std::uint64_t{1} << 32);

/// As `Cell::of` rounds them.
std::uint32_t shares_of(std::uint64_t both) {
  const std::uint64_t sevenths = (both * kFullShare + kScaledCell / 2 * kBothHalves) >> kScaledLevel;
  return (sevenths & kFullShare) | (sevenths >> 32) << kIdleShareShift;
}

/// What a time counts for, by the shares of a cell that its context fills.
struct Weights {
  std::uint64_t both;
  std::uint64_t active;  ///< In the high half.
};
constexpr auto kWeights = [] {
  std::array<Weights, Cell().shares + 1> weights{};
  weights[0] = {0, std::uint64_t{1} << 32};
  weights[kFullShare] = {1, std::uint64_t{1} << 32};
  weights[Cell().shares] = {std::uint64_t{1} << 32, 0};
  return weights;
}();

/// The fixed length and the promise of no overlap let g++ use vectors.
void copy_bytes(const std::uint32_t* __restrict words, int shift, std::uint8_t* __restrict bytes) {
  for (std::uint32_t i = 0; i < Row::kShortRun; ++i) bytes[i] = static_cast<std::uint8_t>(words[i] >> shift);
}

}  // namespace

bool DenseCells::suits(const ChangeList& changes, const CellRange& range) const {
  // With fewer changes the row is sent as runs, which CellScanner gives at once.
  constexpr std::size_t kMostCellsAChange = 6;
  return range.level <= kScaledLevel && CellPlanes::needed_for(tree_) <= sizeof(std::uint32_t) &&
         changes.contexts().size() * kMostCellsAChange >= range.count;
}

void DenseCells::paint(const ChangeList& changes, const CellRange& range, const CellPlanes& cells) {
  for (auto context = static_cast<ContextId>(filled_shares_.size()); context < tree_.size(); ++context)
    filled_shares_.push_back(static_cast<std::uint8_t>(Cell::filled(tree_, context).shares));
  words_.resize(std::max<std::size_t>(words_.size(), range.count + Row::kShortRun + 1));
  contested_.resize(std::max<std::size_t>(contested_.size(), range.count + 1));
  decide(paint_clear_winners(changes, range), changes, range);
  for (unsigned p = 0; p < cells.count; ++p) {
    const std::uint32_t* const words = words_.data();
    std::uint8_t* const plane = cells.planes[p];
    for (std::uint32_t i = 0, count = range.count; i < count; i += Row::kShortRun)
      copy_bytes(words + i, static_cast<int>(8 * p), plane + i);
  }
}

std::span<DenseCells::Contested> DenseCells::paint_clear_winners(const ChangeList& changes,
                                                                 const CellRange& range) {
  // The state is in locals, so that it stays in registers.
  const Time* const ends = changes.times().data() + 1;
  const std::span<const ContextId> contexts = changes.contexts();
  const int scale = kScaledLevel - range.level;
  const Time origin = changes.times()[0];
  const std::uint8_t* const filled_shares = filled_shares_.data();
  std::uint32_t* const words = words_.data();
  Contested* contested = contested_.data();
  std::uint64_t begin = 0;
  // Of the cell in which the change begins.
  std::uint64_t both = 0;
  std::uint64_t longest = 0;  // An active time << 32 | its context << 8.
  for (std::size_t i = 0; i < contexts.size(); ++i) {
    const std::uint32_t shares = filled_shares[contexts[i]];
    const std::uint32_t context = contexts[i] << 8;
    const Weights& weights = kWeights[shares];
    const std::uint64_t end = static_cast<std::uint64_t>(ends[i] - origin) << scale;
    const std::uint64_t cell_end = (begin | (kScaledCell - 1)) + 1;
    const std::uint64_t head = std::min(end, cell_end) - begin;
    both += head * weights.both;
    longest = std::max(longest, head * weights.active | context);

    std::uint32_t* word = words + (begin >> kScaledLevel);
    *word = static_cast<std::uint32_t>(longest) | shares_of(both);
    using FourWords [[gnu::vector_size(16)]] = std::uint32_t;
    const FourWords four = FourWords{} + (context | shares);
    do {
#pragma GCC unroll 4
      for (std::uint32_t k = 0; k < Row::kShortRun; k += 4) std::memcpy(word + 1 + k, &four, sizeof four);
    } while ((word += Row::kShortRun) < words + (end >> kScaledLevel));

    const std::uint64_t stays = -static_cast<std::uint64_t>(end < cell_end);
    contested->last = static_cast<std::uint32_t>(i);
    contested += static_cast<std::size_t>(((2 * (longest >> 32) + (both >> 32)) | stays) <= kScaledCell);
    const std::uint64_t tail = (end - begin - head) & (kScaledCell - 1);
    both = (both & stays) + tail * weights.both;
    longest = (longest & stays) | ((tail * weights.active | context) & ~stays);
    begin = end;
  }
  return {contested_.data(), contested};
}

void DenseCells::decide(std::span<Contested> contested, const ChangeList& changes, const CellRange& range) {
  const std::span<const Time> times = changes.times();
  const std::span<const ContextId> contexts = changes.contexts();
  // A change that spans two cells counts in both.
  mixtures_.resize(std::max(mixtures_.size(), contexts.size() + contested.size()));
  ContextTime* unused = mixtures_.data();
  questions_.clear();
  for (auto& [last, shown] : contested) {
    const Time begin = times[last] >> range.level << range.level;
    Time end = begin + (Time{1} << range.level);
    std::size_t count = 0;
    std::uint32_t first = last + 1;  // The change that holds when the cell begins.
    do {
      const Time from = std::max(times[--first], begin);
      unused[count++] = {contexts[first], std::exchange(end, from) - from};
    } while (first > 0 && times[first] >= begin);

    shown = count == 3 ? heavy_path_.of_three(unused[0], unused[1], unused[2]) : kIdle;
    if (shown != kIdle) continue;
    const Mixture mixture = scanner_.add_up({unused, count});
    shown = mixture.shown;
    if (mixture.needs_heavy_path()) {
      questions_.push_back({unused, static_cast<std::uint32_t>(mixture.times.size()), &shown});
      unused += mixture.times.size();
    }
    // Without any time, it shows the first slot of length zero.
    for (std::uint32_t i = first + 1; shown == kIdle && i <= last; ++i) {
      if (!tree_.encloses(contexts[i], contexts[i - 1])) shown = contexts[i];
    }
  }
  heavy_path_.answer_all(questions_, range.level);
  for (const auto [last, shown] : contested) {
    std::uint32_t& word = words_[(times[last] - times[0]) >> range.level];
    word = shown << 8 | (word & 0xff);
  }
}

}  // namespace rankscope
