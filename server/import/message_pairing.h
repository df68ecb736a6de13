#pragma once

#include <cstdint>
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

/// For each receive of one channel, the place of its send, or kNone. Both lists are in the order of posting.
///
/// If nothing is missing, the n-th goes with the n-th. Otherwise sizes tell which is whose, and among equal
/// sizes the times do. A receive that could have got either of two sends gets neither.
std::vector<std::uint32_t> pair_messages(std::span<const SizedEnd> sends, std::span<const SizedEnd> receives,
                                         RecordedUntil recorded);

}  // namespace rankscope
