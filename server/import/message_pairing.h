#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/model/events.h"

namespace rankscope {

inline constexpr std::uint64_t kUnknownBytes = UINT64_MAX;

struct SizedEnd {
  MessageEnd end;
  std::uint64_t bytes = 0;  ///< A receive's may be kUnknownBytes.
};

/// Until when the two sides of a channel were recorded.
struct RecordedUntil {
  Time sender = kTimeLimit;
  Time receiver = kTimeLimit;
};

/// The ends of one channel that nothing but their order and times tells apart, and their places in it.
struct LikeEnds {
  std::vector<SizedEnd> sends;
  std::vector<SizedEnd> receives;
  std::vector<std::uint32_t> send_places;
  std::vector<std::uint32_t> receive_places;
};

/// One for each size that both sides have, or one for all if the receives' sizes are not those that arrived.
std::vector<LikeEnds> split_by_size(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives);

/// How much later a receive ends than its send, clocks included, if calls that wait show it by their rhythm.
std::optional<Time> offset_by_waits(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives);

/// For each receive of one channel, the place of its send, or kNone. Both lists are in the order of posting.
///
/// If nothing is missing, the n-th goes with the n-th. Otherwise sizes tell which is whose, and among equal
/// sizes the times do. A receive that could have got either of two sends gets neither.
std::vector<std::uint32_t> pair_messages(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives,
                                         RecordedUntil recorded);

}  // namespace rankscope
