#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "server/engine/rank_messages.h"

namespace rankscope {

/// Decides who merges whose result, so that no rank takes in more than a few at a time. Groups form in the
/// order in which ranks become ready, so a slow rank holds up nobody.
class MergeTree {
 public:
  /// Up to this many ranks send straight to the front, since a level of the tree costs three messages' time.
  static constexpr std::uint32_t kFanIn = 8;

  explicit MergeTree(std::uint32_t ranks) : holders_(ranks) {}

  /// Returns what to tell which ranks. A collector is ready again once it has absorbed its group.
  std::vector<std::pair<std::uint32_t, Handover>> add_ready(std::uint32_t rank);

 private:
  std::uint32_t holders_;  ///< The ranks whose results have not been handed to another.
  std::vector<std::uint32_t> ready_;
};

}  // namespace rankscope
