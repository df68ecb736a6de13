#include "server/import/arrow_router.h"

namespace rankscope {
namespace {

/// Spreads pairs of numbers evenly, also if one of them is always the same, or they are neighbours.
std::uint64_t pair_key(std::uint64_t first, std::uint64_t second) {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  return (std::rotl(first * kOdd, 29) + second) * kOdd >> 32;
}

}  // namespace

std::uint64_t ArrowRouter::process_key(std::uint32_t process) const {
  if (process == kNone) return 0;
  const ProcessInfo& info = catalog_.processes[process];
  return info.rank ? *info.rank : link_key(info.key).low;
}

void ArrowRouter::add(const Half& half) {
  if (half.side >= Half::Side::link_start)
    return spill_.add(pair_key(half.key.high, half.key.low), LinkHalf{half});
  const std::uint64_t own = process_key(half.end.process);
  const std::uint64_t peer = process_key(half.peer);
  spill_.add(half.side == Half::Side::receive ? pair_key(peer, own) : pair_key(own, peer), half);
}

void ArrowRouter::add(const Message& message) {
  // Neighbours in time share a shard, where they compress well.
  constexpr std::uint64_t kRun = 16384;
  spill_.add(arrows_++ / kRun, message);
}

}  // namespace rankscope
