#include "server/store/longest_calls.h"

#include <algorithm>
#include <utility>

namespace rankscope {

std::vector<LongestCall> merge_longest(std::span<const LongestCall> a, std::span<const LongestCall> b) {
  return merge_by_context(a, b, [](LongestCall& call, const LongestCall& other) {
    call.length = std::max(call.length, other.length);
  });
}

void CallTimer::add(const StepBlock& block) {
  std::size_t count = count_;
  ContextId previous = block.previous;
  for (std::uint32_t i = 0; i < block.size; ++i) {
    // A step enters or leaves the higher of its two contexts. No processor could predict which it does.
    const ContextId context = block.contexts[i];
    const ContextId callee = std::max(context, previous);
    if (context == previous) continue;
    Calls& calls = calls_[callee];
    const Time length = (block.times[i] - calls.latest_step) & -static_cast<Time>(context < previous);
    touched_[count] = callee;
    count += static_cast<std::size_t>(calls.longest == 0) & static_cast<std::size_t>(length > 0);
    calls.latest_step = block.times[i];
    calls.longest = std::max(calls.longest, length);
    previous = context;
  }
  count_ = count;
}

std::vector<LongestCall> CallTimer::take() {
  const std::span contexts(touched_.data(), std::exchange(count_, 0));
  sort_distinct(contexts, marks_);
  std::vector<LongestCall> longest;
  longest.reserve(contexts.size());
  for (const ContextId context : contexts)
    longest.push_back({context, std::exchange(calls_[context].longest, 0)});
  return longest;
}

}  // namespace rankscope
