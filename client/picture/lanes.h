#pragma once

#include <cstdint>
#include <vector>

#include "client/lib/context_tree.h"
#include "client/lib/frame.h"
#include "common/time.h"

namespace rankscope::client {

/// One horizontal strip of a picture, with an entry for each pixel. An entry's context is the one to show.
using Lane = std::vector<Cell>;

/// A row across `window`. A pixel shows the cell that covers most of it, and is empty only if all of its
/// cells are.
Lane resample(const Row& row, const pb::FrameHeader& header, Interval window, std::size_t pixels);

/// The lanes of a flame chart, outermost first: one for each depth that `lane` reaches.
std::vector<Lane> unfold_lane(const Lane& lane, const ContextTree& tree);

}  // namespace rankscope::client
