#include "server/store/totals.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/error.h"

namespace rankscope {

void sort_distinct(std::span<ContextId> contexts, std::span<std::uint64_t> marks) {
  if (marks.size() > 16 * contexts.size()) return std::sort(contexts.begin(), contexts.end());
  for (const ContextId context : contexts) marks[context / 64] |= std::uint64_t{1} << context % 64;
  ContextId* out = contexts.data();
  for (ContextId base = 0; std::uint64_t & word : marks) {
    for (std::uint64_t bits = std::exchange(word, 0); bits != 0; bits &= bits - 1)
      *out++ = base + std::countr_zero(bits);
    base += 64;
  }
}

void times_overflow() {
  fail(ErrorCode::limit, "the times add up to more than 292 years; choose a shorter window or fewer tracks");
}

std::vector<ContextTotal> merge_totals(std::span<const ContextTotal> a, std::span<const ContextTotal> b) {
  return merge_by_context(a, b, [](ContextTotal& total, const ContextTotal& other) {
    total.time = checked_sum(total.time, other.time);
    total.calls += other.calls;
  });
}

void TotalsAccumulator::add(const ContextTotal& total) {
  if (total.context >= sums_.size() || total.time < 0 || total.calls > kTimeLimit) inconsistent_store();
  if (total.time == 0 && total.calls == 0) return;
  Sum& sum = sums_[total.context];
  if (sum.time == 0 && sum.calls == 0) touched_[count_++] = total.context;
  sum = {checked_sum(sum.time, total.time), static_cast<std::uint64_t>(checked_sum(sum.calls, total.calls))};
}

void TotalsAccumulator::add(const StepBlock& block, Interval window) {
  std::size_t count = count_;
  ContextId previous = block.previous;
  Time begin = std::clamp(block.times[0], window.begin, window.end);
  for (std::uint32_t i = 0; i < block.size; ++i) {
    const ContextId context = block.contexts[i];
    const Time end = std::clamp(block.times[i + 1], window.begin, window.end);
    const Time time = context == kIdle ? 0 : end - begin;
    // A callee has a higher number than its caller.
    const auto calls = static_cast<std::uint64_t>(context > previous) &
                       static_cast<std::uint64_t>(window.contains(block.times[i]));
    Sum& sum = sums_[context];
    touched_[count] = context;
    count +=
        static_cast<std::size_t>((sum.time | sum.calls) == 0) & static_cast<std::size_t>((time | calls) != 0);
    count_ = count;
    sum = {checked_sum(sum.time, time), sum.calls + calls};
    previous = context;
    begin = end;
  }
}

std::vector<ContextTotal> TotalsAccumulator::take() {
  const std::span contexts(touched_.data(), std::exchange(count_, 0));
  sort_distinct(contexts, marks_);
  std::vector<ContextTotal> totals;
  totals.reserve(contexts.size());
  for (const ContextId context : contexts) {
    const Sum sum = std::exchange(sums_[context], {});
    if (context != kIdle) totals.push_back({context, sum.time, sum.calls});
  }
  return totals;
}

}  // namespace rankscope
