#include "server/store/group_summary.h"

#include <algorithm>
#include <utility>

namespace rankscope {

std::vector<LongestCall> merge_longest(std::span<const LongestCall> a, std::span<const LongestCall> b) {
  return merge_by_context(a, b, [](LongestCall& call, const LongestCall& other) {
    call.length = std::max(call.length, other.length);
  });
}

template <bool kSampled>
std::uint16_t GroupSummariser::add_steps(const StepBlock& block) {
  // No processor could predict whether a step enters or leaves, so nothing branches on that.
  Sum* const sums = sums_.data();
  ContextId* const touched = touched_.data();
  std::size_t count = count_;
  const auto visit = [&](ContextId context, bool is_call) -> Sum& {
    Sum& sum = sums[context];
    if (sum.visits == 0) [[unlikely]]
      touched[count++] = context;
    sum.visits = (sum.visits | 1) + 2 * static_cast<std::uint64_t>(is_call);
    return sum;
  };
  ContextId previous = block.previous;
  ContextId lowest = previous;
  ContextId highest = previous;
  visit(previous, false);
  for (std::uint32_t i = 0, size = block.size; i < size; ++i) {
    const ContextId context = block.contexts[i];
    const Time time = block.times[i];
    // A callee has a higher number than its caller.
    Sum& sum = visit(context, kSampled ? context != previous : context > previous);
    sum.time = checked_sum(sum.time, block.times[i + 1] - time);
    if constexpr (!kSampled) {
      Sum& callee = sums[std::max(context, previous)];
      const Time since = time - std::exchange(callee.entered, time);
      callee.longest = std::max(callee.longest, since & -static_cast<Time>(context < previous));
    }
    lowest = std::min(lowest, context);
    highest = std::max(highest, context);
    previous = context;
  }
  count_ = count;
  // What all stacks share is what those with the lowest and the highest number share.
  return static_cast<std::uint16_t>(overlap_(lowest, highest));
}

template std::uint16_t GroupSummariser::add_steps<false>(const StepBlock& block);
template std::uint16_t GroupSummariser::add_steps<true>(const StepBlock& block);

GroupSummary GroupSummariser::take() {
  const std::span contexts(touched_.data(), std::exchange(count_, 0));
  sort_distinct(contexts, marks_);
  GroupSummary summary;
  summary.totals.reserve(contexts.size());
  summary.longest.reserve(contexts.size());
  for (const ContextId context : contexts) {
    const Sum sum = std::exchange(sums_[context], {.entered = sums_[context].entered});
    if (context == kIdle) continue;
    if (sum.time > 0 || sum.visits > 1) summary.totals.push_back({context, sum.time, sum.visits / 2});
    if (sum.longest > 0) summary.longest.push_back({context, sum.longest});
  }
  return summary;
}

}  // namespace rankscope
