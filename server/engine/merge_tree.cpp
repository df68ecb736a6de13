#include "server/engine/merge_tree.h"

#include <algorithm>

namespace rankscope {

std::vector<std::pair<std::uint32_t, Handover>> MergeTree::add_ready(std::uint32_t rank) {
  if (holders_ <= kFanIn) return {{rank, Handover{}}};
  ready_.push_back(rank);
  if (ready_.size() < std::min(kFanIn, holders_ - kFanIn + 1)) return {};
  std::ranges::sort(ready_);  // The front rank never collects.
  const Handover handover{ready_.back(), static_cast<std::uint32_t>(ready_.size() - 1)};
  ready_.pop_back();
  holders_ -= handover.group;
  std::vector<std::pair<std::uint32_t, Handover>> orders;
  for (const std::uint32_t member : std::exchange(ready_, {})) orders.emplace_back(member, handover);
  return orders;
}

}  // namespace rankscope
