#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "server/store/totals.h"

namespace rankscope {

/// The longest call of one context that ends in some group of blocks, wherever it began.
struct LongestCall {
  ContextId context = kIdle;
  Time length = 0;

  static constexpr std::size_t kNearFirst = 0;
  auto fields() { return std::tie(context, length); }
};

/// Merges two lists that are sorted by context.
std::vector<LongestCall> merge_longest(std::span<const LongestCall> a, std::span<const LongestCall> b);

/// What the index keeps of a group of blocks. Both lists are sorted by context, and lack the root.
struct GroupSummary {
  std::vector<ContextTotal> totals;
  std::vector<LongestCall> longest;  ///< Without calls of length zero.
};

/// Follows tracks from their first block to their last. Not thread-safe; it takes memory for every context,
/// so keep it.
class GroupSummariser {
 public:
  explicit GroupSummariser(const CallTree& tree)
      : overlap_(tree.overlap()),
        sums_(tree.size()),
        touched_(tree.size() + 1),
        marks_(tree.size() / 64 + 1) {}

  /// Returns how many functions all stacks of the block share. The calls of a `sampled` track are not timed:
  /// a sample may end any number of them, so that would take as long as the tiles do.
  std::uint16_t add(const StepBlock& block, bool sampled) {
    return sampled ? add_steps<true>(block) : add_steps<false>(block);
  }
  /// Of the blocks since the last time.
  GroupSummary take();

 private:
  struct Sum {
    Time time;
    std::uint64_t visits;  ///< Twice the calls, and 1 once it is among `touched_`.
    Time entered;
    Time longest;
  };

  template <bool kSampled>
  std::uint16_t add_steps(const StepBlock& block);

  CallTree::Overlap overlap_;
  std::vector<Sum> sums_;
  std::vector<ContextId> touched_;
  std::size_t count_ = 0;
  std::vector<std::uint64_t> marks_;
};

}  // namespace rankscope
