#include "server/engine/merge_tree.h"

#include <catch2/catch.hpp>
#include <random>

namespace rankscope {

TEST_CASE("every result reaches the front once, and no rank takes in many at a time") {
  const std::uint32_t ranks = GENERATE(1U, 8U, 9U, 16U, 100U, 1000U);
  std::mt19937 random(ranks);
  MergeTree tree(ranks);
  std::vector<std::uint32_t> held(ranks, 1);
  std::vector<std::uint32_t> working = all_below(ranks);
  std::uint32_t messages_to_front = 0;
  std::uint32_t results_at_front = 0;
  while (!working.empty()) {
    std::swap(working[random() % working.size()], working.back());
    const std::uint32_t ready = working.back();
    working.pop_back();
    const auto orders = tree.add_ready(ready);
    for (const auto& [rank, handover] : orders) {
      messages_to_front += handover.group == 0 ? 1 : 0;
      (handover.group == 0 ? results_at_front : held[handover.collector]) += std::exchange(held[rank], 0);
    }
    if (orders.empty() || orders[0].second.group == 0) continue;
    REQUIRE(orders[0].second.group == orders.size());
    REQUIRE(orders.size() < MergeTree::kFanIn);
    REQUIRE(orders[0].second.collector != 0);
    working.push_back(orders[0].second.collector);
  }
  CHECK(results_at_front == ranks);
  CHECK(messages_to_front == std::min(ranks, MergeTree::kFanIn));
}

}  // namespace rankscope
