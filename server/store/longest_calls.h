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

/// Follows the calls of a track that is not sampled. Not thread-safe; it takes memory for every context, so
/// keep it.
class CallTimer {
 public:
  explicit CallTimer(std::uint32_t context_count)
      : calls_(context_count), touched_(context_count + 1), marks_(context_count / 64 + 1) {}

  /// Takes a track's blocks in order.
  void add(const StepBlock& block);
  /// Of the calls that have ended since the last time, by context. Those of length zero are left out.
  std::vector<LongestCall> take();

 private:
  struct Calls {
    Time latest_step;  ///< That entered or left it.
    Time longest;
  };
  std::vector<Calls> calls_;
  std::vector<ContextId> touched_;
  std::size_t count_ = 0;
  std::vector<std::uint64_t> marks_;
};

}  // namespace rankscope
