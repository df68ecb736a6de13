#pragma once

#include <cstdint>
#include <map>

#include "client/lib/context_tree.h"
#include "client/lib/frame.h"

namespace rankscope::client {

/// How much of a frame each context fills, in cells, without their idle parts.
using Areas = std::map<std::uint32_t, double>;

Areas context_areas(const Frame& frame);

/// The context itself, or its ancestor at `depth` if it lies below.
std::uint32_t cut_at(const ContextTree& tree, std::uint32_t context, std::uint32_t depth);

/// The depth at which a picture says most. Near the root one function fills everything, and among the leaves
/// of a sampled stack hundreds share it; best is where about as many as a legend holds do.
std::uint32_t most_telling_depth(const ContextTree& tree, const Areas& areas);

}  // namespace rankscope::client
