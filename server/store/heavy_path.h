#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "common/time.h"
#include "server/model/call_tree.h"
#include "server/store/processor.h"

namespace rankscope {

/// A context's own time in a cell. A cell's are positive and sorted by context, without the root.
struct ContextTime {
  ContextId context;
  Time time;
};

/// Finds the context that a cell shows: from the root, it goes to the child with most time until the
/// context's own time is at least that child's. Ties go by name. Not thread-safe.
class HeavyPath {
 public:
  /// A cell of a batch.
  struct Question {
    const ContextTime* times;
    std::uint32_t count;
    ContextId* answer;
  };

  explicit HeavyPath(const CallTree& tree, bool use_avx2 = has_avx2());

  /// Of one or two contexts the longer wins, whether they are siblings or one calls the other.
  static ContextId of_two(std::span<const ContextTime> times) {
    return times[static_cast<std::size_t>(times.back().time > times.front().time)].context;
  }
  /// Takes them in any order, with times that add up to at most 2^29. It gives kIdle unless they are three
  /// different contexts other than the root, each with some time.
  ContextId of_three(ContextTime a, ContextTime b, ContextTime c) const {
    const auto key = [](ContextTime one) {
      return std::uint64_t{one.context} << 32 | static_cast<std::uint64_t>(one.time);
    };
    const auto split = [](std::uint64_t both) {
      return ContextTime{static_cast<ContextId>(both >> 32), static_cast<std::uint32_t>(both)};
    };
    const std::uint64_t least = std::min(std::min(key(a), key(b)), key(c));
    const std::uint64_t most = std::max(std::max(key(a), key(b)), key(c));
    const ContextTime low = split(least);
    const ContextTime middle = split(key(a) ^ key(b) ^ key(c) ^ least ^ most);
    const ContextTime high = split(most);
    if (low.context == kIdle || low.context == middle.context || middle.context == high.context ||
        a.time == 0 || b.time == 0 || c.time == 0) {
      return kIdle;
    }
    // The middle one goes with the neighbour from which it forks later, and the two count as one at first.
    const std::uint32_t low_fork = overlap_.rising(low.context, middle.context);
    const std::uint32_t high_fork = overlap_.rising(middle.context, high.context);
    const bool middle_beats_low = middle.time > low.time;
    const bool high_beats_middle = high.time > middle.time;
    const std::array<int, 3> winner_if_middle_goes = {
        low.time + middle.time >= high.time ? (middle_beats_low ? 1 : 0) : 2,          // With the low one.
        high.time > std::max(low.time, middle.time) ? 2 : (middle_beats_low ? 1 : 0),  // Alone.
        low.time >= middle.time + high.time ? 0 : (high_beats_middle ? 2 : 1)};        // With the high one.
    const int goes = 1 + static_cast<int>(high_fork > low_fork) - static_cast<int>(low_fork > high_fork);
    return std::array{low.context, middle.context, high.context}[winner_if_middle_goes[goes]];
  }
  /// Requires at least one context. It adds up the times, and looks closer only at the forks on its way.
  ContextId operator()(std::span<const ContextTime> times);
  /// For many cells of 2^level nanoseconds this is about four times quicker than asking one by one.
  void answer_all(std::span<const Question> questions, int level);

 private:
  const CallTree& tree_;
  CallTree::Overlap overlap_;
  [[maybe_unused]] bool use_avx2_;
  std::vector<Time> time_before_;
  std::vector<Question> by_size_;
};

}  // namespace rankscope
