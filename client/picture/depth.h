#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>

#include "client/lib/context_tree.h"
#include "client/lib/frame.h"

namespace rankscope::client {

/// How much of a frame each context fills, in cells, without their idle parts.
using Areas = std::map<std::uint32_t, double>;

/// A track that has only annotations counts for next to nothing, so that they head no legend.
Areas context_areas(const Frame& frame, const std::function<bool(std::uint32_t track)>& has_work);

/// Which function of each call path a picture shows.
struct Cut {
  std::uint32_t depth = 0;
  /// A path that waits shows its outermost waiting call, at whatever depth, and not the library's insides.
  bool shows_waiting_calls = false;
  /// Any other path through the function of this name shows that.
  std::string_view kept_function;

  /// The context itself, or an ancestor.
  std::uint32_t apply(const ContextTree& tree, std::uint32_t context) const;
  Areas apply(const ContextTree& tree, const Areas& areas) const;
};

std::uint32_t deepest_of(const ContextTree& tree, const Areas& areas);

/// The cut at which a picture says most. If a legend can explain the innermost functions, nothing is hidden.
/// But among the leaves of sampled stacks hundreds share the time, while near the root one fills it all; then
/// the best depth lies between.
Cut most_telling_cut(const ContextTree& tree, const Areas& areas);

}  // namespace rankscope::client
