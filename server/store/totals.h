#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "server/store/step_block.h"

namespace rankscope {

/// What was spent in one context itself, without its callees.
struct ContextTotal {
  ContextId context = kIdle;
  Time time = 0;
  std::uint64_t calls = 0;  ///< In the index of samples: the steps to it from another context.

  static constexpr std::size_t kNearFirst = 0;
  auto fields() { return std::tie(context, time, calls); }
};

/// Totals are kept for aligned groups of 2^k blocks, from this k up.
inline constexpr int kSmallestTotalsGroup = 3;

/// The place of group `number` of 2^k blocks among a track's TotalsRecords: all groups of one size, then the
/// next.
constexpr std::uint64_t totals_place(std::uint64_t blocks, int k, std::uint64_t number) {
  for (int smaller = kSmallestTotalsGroup; smaller < k; ++smaller) number += blocks >> smaller;
  return number;
}

[[noreturn]] void times_overflow();
/// Adds durations that could, over very many tracks, pass what a Time holds; then it throws.
inline Time checked_sum(Time a, Time b) {
  Time sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) times_overflow();
  return sum;
}

/// Sorts through the bitmap `marks`, which is zero before and after, unless they are too sparse for that.
void sort_distinct(std::span<ContextId> contexts, std::span<std::uint64_t> marks);

/// Merges two lists that are sorted by context. `join(record, other)` makes one of two with the same.
template <class Record, class Join>
std::vector<Record> merge_by_context(std::span<const Record> a, std::span<const Record> b, Join join) {
  std::vector<Record> merged;
  merged.reserve(a.size() + b.size());
  auto other = b.begin();
  for (Record record : a) {
    for (; other != b.end() && other->context < record.context; ++other) merged.push_back(*other);
    if (other != b.end() && other->context == record.context) join(record, *other++);
    merged.push_back(record);
  }
  merged.insert(merged.end(), other, b.end());
  return merged;
}
std::vector<ContextTotal> merge_totals(std::span<const ContextTotal> a, std::span<const ContextTotal> b);

/// Sums per context. Not thread-safe; it takes memory for every context, so keep it.
class TotalsAccumulator {
 public:
  explicit TotalsAccumulator(std::uint32_t context_count)
      : sums_(context_count), touched_(context_count + 1), marks_(context_count / 64 + 1) {}

  void add(const ContextTotal& total);
  /// Times are clipped to the window; calls count if they begin in it.
  void add(const StepBlock& block, Interval window);
  /// The sums that are not zero, by context and without the root. Starts again from nothing.
  std::vector<ContextTotal> take();

 private:
  struct Sum {
    Time time;
    std::uint64_t calls;
  };
  std::vector<Sum> sums_;
  std::vector<ContextId> touched_;
  std::size_t count_ = 0;
  std::vector<std::uint64_t> marks_;
};

}  // namespace rankscope
