#include "server/formats/perfetto/sequence.h"

#include "server/formats/wire/fields.h"

namespace rankscope::perfetto {
namespace {

[[gnu::noinline]] void read_defaults(std::string_view bytes, Sequence::State& state) {
  state.clock.reset();
  state.defaults = {};
  for (wire::Fields field(bytes); field.next();) {
    if (field.tag() == wire::varint(58)) state.clock = field.number();
    if (field.tag() == wire::delimited(11)) state.defaults.decode(field.bytes());
  }
}

}  // namespace

bool Sequence::follow(const Packet& packet) {
  if (packet.follows_loss && !packet.is_first) has_lost_state = true;
  if (packet.clears_state) {
    state = {};
    has_lost_state = false;
  }
  if (has_lost_state && packet.needs_state) return false;
  if (packet.defaults) read_defaults(*packet.defaults, state);
  if (packet.interned) state.interned.add(*packet.interned);
  return true;
}

}  // namespace rankscope::perfetto
