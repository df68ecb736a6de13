#include "server/import/arrow_router.h"

namespace rankscope {

std::uint64_t ArrowRouter::process_key(std::uint32_t process) const {
  if (process == kNone) return 0;
  const ProcessInfo& info = catalog_.processes[process];
  return info.rank ? *info.rank : link_key(info.key).low;
}

[[gnu::flatten, gnu::noinline]] void ArrowRouter::add(const Half& half) {
  if (half.side >= Half::Side::link_start) {
    const auto [must_spill, partner] = links_.add(half);
    if (must_spill) spill_link(half, spill_);
    if (partner == nullptr) return;
    return add(half.side == Half::Side::link_start ? arrow_of(half, *partner) : arrow_of(*partner, half));
  }
  const std::uint64_t own = process_key(half.end.process);
  const std::uint64_t peer = process_key(half.peer);
  spill_.add(half.side == Half::Side::receive ? pair_key(peer, own) : pair_key(own, peer), half);
}

[[gnu::flatten, gnu::noinline]] void ArrowRouter::add(const Message& message) {
  // Neighbours in time share a shard, where they compress well.
  constexpr std::uint64_t kRun = 16384;
  spill_.add(arrows_++ / kRun, message);
}

}  // namespace rankscope
