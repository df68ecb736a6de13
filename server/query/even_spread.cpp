#include "server/query/even_spread.h"

namespace rankscope {
namespace {

class EvenSpread {
 public:
  EvenSpread(const CheckedArray<TableBlock>& blocks, const Columns& columns)
      : blocks_(blocks), columns_(columns), counts_(columns.count()), rate_changes_(columns.count()) {}

  /// Halves blocks [first, end) until they lie in one column, where only their number matters.
  void add(std::uint64_t first, std::uint64_t end) {
    if (end - first <= 1) return first < end ? add(blocks_[first]) : void();
    const Time begin = blocks_[first].first_begin;
    const TableBlock& last = blocks_[end - 1];
    if (columns_.window().contains(begin) && last.last_begin < columns_.end_of(columns_.at(begin))) {
      counts_[columns_.at(begin)] += static_cast<double>((end - first - 1) * kTableBlockRecords + last.count);
      return;
    }
    add(first, first + (end - first) / 2);
    add(first + (end - first) / 2, end);
  }
  std::vector<double> counts() && {
    double rate = 0;
    Time begin = columns_.window().begin;
    for (std::uint32_t i = 0; i < columns_.count(); ++i) {
      rate += rate_changes_[i];
      const Time end = columns_.end_of(i);
      counts_[i] += rate * static_cast<double>(end - std::exchange(begin, end));
    }
    return std::move(counts_);
  }

 private:
  void add(const TableBlock& block) {
    const Time begin = std::max(block.first_begin, columns_.window().begin);
    const Time end = std::min(block.last_begin, columns_.window().end - 1) + 1;
    if (begin >= end) return;
    const double rate =
        block.count / (static_cast<double>(__int128{block.last_begin} - block.first_begin) + 1);
    const std::uint32_t first = columns_.at(begin);
    const std::uint32_t last = columns_.at(end - 1);
    counts_[first] += rate * static_cast<double>(std::min(end, columns_.end_of(first)) - begin);
    if (first == last) return;
    counts_[last] += rate * static_cast<double>(end - columns_.end_of(last - 1));
    rate_changes_[first + 1] += rate;
    rate_changes_[last] -= rate;
  }

  const CheckedArray<TableBlock>& blocks_;
  const Columns& columns_;
  std::vector<double> counts_;
  std::vector<double> rate_changes_;
};

}  // namespace

std::pair<std::uint64_t, std::uint64_t> blocks_beginning_in(const CheckedArray<TableBlock>& blocks,
                                                            Interval window) {
  const std::uint64_t first =
      blocks.count_while([&](const TableBlock& block) { return block.last_begin < window.begin; });
  const std::uint64_t end =
      blocks.count_while([&](const TableBlock& block) { return block.first_begin < window.end; });
  return {first, std::max(first, end)};
}

std::vector<double> spread_evenly(const CheckedArray<TableBlock>& blocks, const Columns& columns) {
  EvenSpread spread(blocks, columns);
  const auto [first, end] = blocks_beginning_in(blocks, columns.window());
  spread.add(first, end);
  return std::move(spread).counts();
}

}  // namespace rankscope
