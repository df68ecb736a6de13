#pragma once

#include <vector>

#include "server/engine/rank_messages.h"

namespace rankscope {

/// The rank that an item without a weight goes to. Each aligned group of `ranks` items is dealt to all the
/// ranks, starting with one picked by a hash. So both a range and a stride of tracks keep every rank busy.
std::uint32_t rank_of_item(std::uint32_t item, std::uint32_t ranks);

/// Deals the items of a job, which must outlive it. Weights only estimate costs, and ranks differ in speed,
/// so the lighter half of a job with weights is held back for the ranks that run out.
class Dealer {
 public:
  Dealer(const Job& job, std::uint32_t ranks);

  /// A share for each rank. Call it once, first.
  std::vector<JobShare> first_shares();
  /// For a rank that has run out. Hands shrink as the job goes on, so that the ranks end together.
  Hand next_hand();
  double total_weight() const;

 private:
  bool has_items() const { return dealt_ < heaviest_first_.size(); }
  /// Returns the weight of the item.
  std::uint64_t deal_heaviest(Hand& hand);

  const Job& job_;
  std::uint32_t ranks_;
  std::vector<std::uint32_t> heaviest_first_;  ///< Places in the job. Empty without weights.
  std::size_t dealt_ = 0;
  std::uint64_t total_weight_ = 0;
  std::uint64_t dealt_weight_ = 0;
};

}  // namespace rankscope
