#pragma once

#include <vector>

#include "server/import/spill.h"

namespace rankscope {

/// Spreads keys evenly, also those that a reader has not hashed.
inline std::int64_t hash_of(LinkKey key) {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  return static_cast<std::int64_t>((key.high * kOdd + key.low) * kOdd);
}

/// Joins the ends of a part's links as they come, which costs far less than spilling and sorting them. That
/// works while few are open at once and no key is open twice. After that it passes all on. Not thread-safe.
class OpenLinks {
 public:
  /// What became of an end.
  struct Outcome {
    bool must_spill = false;
    const Half* partner = nullptr;  ///< If both ends are there now. It holds until the next call.
  };

  explicit OpenLinks(std::uint64_t memory) : most_open_(memory / sizeof(Link)) {}

  /// Call it in the reader's order, before the end waits for its call. Returns its ticket.
  std::uint32_t announce(const Half& half, SpillWriter& spill);
  Outcome add(const Half& half);
  /// Spills those without a partner, so that the shards report them. Requires that all were added.
  void end_part(SpillWriter& spill);

 private:
  struct Link {
    LinkKey key;
    std::uint32_t next = kNone;  ///< In its bucket.
    Half::Side announced = Half::Side::link_start;
    bool has_first = false;
    bool is_given_up = false;
    Half first;  ///< Of its ends to be added.
  };

  std::uint32_t& bucket_of(LinkKey key) { return buckets_[(hash_of(key) >> 32) & (buckets_.size() - 1)]; }
  void add_ticket();
  /// Empties the buckets, and returns the tickets that were in them.
  std::vector<std::uint32_t> take_half_announced();
  void put_in_bucket(std::uint32_t ticket);
  void give_up(SpillWriter& spill);

  std::size_t most_open_;
  bool has_given_up_ = false;
  /// Chains of the links of which one end is announced.
  std::vector<std::uint32_t> buckets_ = {kNone};
  std::vector<Link> links_;  ///< By ticket.
  std::vector<std::uint32_t> free_tickets_;
};

/// Sends an end to the shard of its key.
void spill_link(const Half& half, SpillWriter& spill);

/// Spreads pairs of numbers evenly, also if one of them is always the same, or they are neighbours.
inline std::uint64_t pair_key(std::uint64_t first, std::uint64_t second) {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  return (std::rotl(first * kOdd, 29) + second) * kOdd >> 32;
}

}  // namespace rankscope
