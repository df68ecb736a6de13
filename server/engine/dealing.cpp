#include "server/engine/dealing.h"

#include <algorithm>
#include <queue>

namespace rankscope {

std::uint32_t rank_of_item(std::uint32_t item, std::uint32_t ranks) {
  std::uint64_t hash = std::uint64_t{item / ranks} * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
  return static_cast<std::uint32_t>(((hash >> 32) + item) % ranks);
}

std::vector<JobShare> deal(const Job& job, std::uint32_t ranks) {
  std::vector<JobShare> shares(ranks,
                               {job.kind.name(), {}, {}, {}, job.urgent, job.first_slice, job.longest_slice});
  if (job.weights.empty()) {
    for (std::uint32_t place = 0; place < job.items.size(); ++place) {
      shares[rank_of_item(job.items[place], ranks)].items.push_back({job.items[place], place});
    }
    return shares;
  }
  // The heaviest first, each to the rank that has least.
  std::vector<std::uint32_t> places = all_below(job.items.size());
  std::ranges::stable_sort(places, std::greater(), [&](std::uint32_t place) { return job.weights[place]; });
  using Load = std::pair<std::uint64_t, std::uint32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) loads.emplace(0, rank);
  for (const std::uint32_t place : places) {
    const auto [load, rank] = loads.top();
    const std::uint64_t weight = std::max<std::uint64_t>(job.weights[place], 1);
    loads.pop();
    loads.emplace(load + weight, rank);
    shares[rank].items.push_back({job.items[place], place});
    shares[rank].weights.push_back(weight);
  }
  return shares;
}

}  // namespace rankscope
