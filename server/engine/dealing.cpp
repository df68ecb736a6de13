#include "server/engine/dealing.h"

#include <algorithm>
#include <queue>

namespace rankscope {
namespace {

std::uint64_t weight_at(const Job& job, std::uint32_t place) {
  return job.weights.empty() ? 1 : std::max<std::uint64_t>(job.weights[place], 1);
}

}  // namespace

std::uint32_t rank_of_item(std::uint32_t item, std::uint32_t ranks) {
  std::uint64_t hash = std::uint64_t{item / ranks} * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
  return static_cast<std::uint32_t>(((hash >> 32) + item) % ranks);
}

Dealer::Dealer(const Job& job, std::uint32_t ranks)
    : job_(job), ranks_(ranks), heaviest_first_(all_below(job.weights.size())) {
  std::ranges::stable_sort(heaviest_first_, std::greater(),
                           [&](std::uint32_t place) { return job.weights[place]; });
  for (std::uint32_t place = 0; place < job.items.size(); ++place) total_weight_ += weight_at(job, place);
}

std::vector<JobShare> Dealer::first_shares() {
  std::vector<JobShare> shares(ranks_,
                               {job_.kind.name(), {}, {}, job_.urgent, job_.first_slice, job_.longest_slice});
  if (job_.weights.empty()) {
    for (std::uint32_t place = 0; place < job_.items.size(); ++place)
      shares[rank_of_item(job_.items[place], ranks_)].hand.items.push_back({job_.items[place], place});
    return shares;
  }
  // The heaviest first, each to the rank that has least, until even that one has half of its due.
  using Load = std::pair<std::uint64_t, std::uint32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (std::uint32_t rank = 0; rank < ranks_; ++rank) loads.emplace(0, rank);
  while (has_items() && loads.top().first <= total_weight_ / ranks_ / 2) {
    const auto [load, rank] = loads.top();
    loads.pop();
    loads.emplace(load + deal_heaviest(shares[rank].hand), rank);
  }
  for (JobShare& share : shares) share.hand.is_last = !has_items();
  return shares;
}

Hand Dealer::next_hand() {
  Hand hand;
  const std::uint64_t enough = (total_weight_ - dealt_weight_) / ranks_ / 2;
  for (std::uint64_t weight = 0; has_items() && weight <= enough;) weight += deal_heaviest(hand);
  hand.is_last = !has_items();
  return hand;
}

double Dealer::total_weight() const { return static_cast<double>(total_weight_); }

std::uint64_t Dealer::deal_heaviest(Hand& hand) {
  const std::uint32_t place = heaviest_first_[dealt_++];
  hand.items.push_back({job_.items[place], place});
  hand.weights.push_back(weight_at(job_, place));
  dealt_weight_ += hand.weights.back();
  return hand.weights.back();
}

}  // namespace rankscope
