#pragma once

#include <vector>

#include "server/engine/rank_messages.h"

namespace rankscope {

/// The rank that an item without a weight goes to. Each aligned group of `ranks` items is dealt to all the
/// ranks, starting with one picked by a hash. So both a range and a stride of tracks keep every rank busy.
std::uint32_t rank_of_item(std::uint32_t item, std::uint32_t ranks);

/// A share for each rank.
std::vector<JobShare> deal(const Job& job, std::uint32_t ranks);

}  // namespace rankscope
