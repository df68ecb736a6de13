#pragma once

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
  /// Requires at least one context. O(n).
  ContextId operator()(std::span<const ContextTime> times);
  /// For many cells of 2^level nanoseconds this is about four times quicker than asking one by one.
  void answer_all(std::span<const Question> questions, int level);

 private:
  /// A subtree whose contexts have been seen up to the current one.
  struct Branch {
    std::uint32_t height;
    ContextId winner;
    Time best;  ///< Its own time, or that of its heaviest child so far.
    Time total;
  };

  CallTree::Overlap overlap_;
  [[maybe_unused]] bool use_avx2_;
  std::vector<Branch> branches_;
  std::vector<Question> by_size_;
};

}  // namespace rankscope
