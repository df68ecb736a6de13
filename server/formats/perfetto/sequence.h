#pragma once

#include <unordered_map>

#include "server/formats/perfetto/clocks.h"
#include "server/formats/perfetto/interned.h"
#include "server/formats/perfetto/slots.h"

namespace rankscope::perfetto {

/// One writer. The packets of several interleave.
struct Sequence {
  /// What a packet can clear.
  struct State {
    Interned interned;
    std::optional<ClockId> clock;
    Event defaults;  ///< Only its tracks hold.
    std::optional<DescribedThread> thread;
    std::unordered_map<const Track*, double> counter_sums;
  };

  /// Takes what the packet says of the state. False if it cannot be understood without what was lost. Throws
  /// wire::Malformed.
  bool follow(const Packet& packet);

  State state;
  PrivateClocks clocks;
  bool has_lost_state = false;
  OpenSlots open_slots;
};

}  // namespace rankscope::perfetto
