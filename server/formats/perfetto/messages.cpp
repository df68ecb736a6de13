#include "server/formats/perfetto/messages.h"

#include <algorithm>

namespace rankscope::perfetto {
namespace {

using wire::delimited;
using wire::fixed64;
using wire::varint;

/// Fields of a packet that describe the recording or the machine, and hold no events.
bool is_bookkeeping(std::uint32_t field) {
  constexpr std::uint32_t kFields[] = {2, 5, 36, 45, 46, 47, 51, 69, 70, 72, 89, 124};
  return std::ranges::count(kFields, field) > 0;
}

Event::Legacy legacy_event(std::string_view bytes) {
  Event::Legacy legacy;
  for (wire::Fields field(bytes); field.next();) {
    const std::uint32_t tag = field.tag();
    if (tag == varint(2)) legacy.phase = field.number();
    if (tag == varint(3)) legacy.length_us = field.number();
    if (tag == varint(6) || tag == varint(10) || tag == varint(11)) legacy.id = field.number();
    if (tag == varint(10)) legacy.is_local = true;
    if (tag == varint(18)) legacy.pid = field.integer();
    if (tag == varint(19)) legacy.tid = field.integer();
  }
  return legacy;
}

/// The repeated numbers of an event, packed or not.
void decode_list(const wire::Fields& field, Event& event) {
  const std::uint32_t number = wire::field_of(field.tag());
  const auto read = [&](std::uint32_t element, auto take) {
    if (field.tag() == element || wire::is_delimited(field.tag())) field.for_each_number(element, take);
  };
  const auto read_ids = [&](std::uint32_t element, std::vector<std::uint64_t>& ids) {
    read(element, [&](std::uint64_t id) { ids.push_back(id); });
  };
  switch (number) {
    case 3:
      return read(varint(3), [&](std::uint64_t id) { event.category.id = event.category.id.value_or(id); });
    case 12:
      return read(varint(12), [&](std::uint64_t value) {
        event.extra_integers.push_back(static_cast<double>(static_cast<std::int64_t>(value)));
      });
    case 46:
      return read(fixed64(46),
                  [&](std::uint64_t bits) { event.extra_reals.push_back(std::bit_cast<double>(bits)); });
    case 31:
      return read_ids(varint(31), event.extra_tracks.of_integers);
    case 45:
      return read_ids(varint(45), event.extra_tracks.of_reals);
    case 36:
      return read_ids(varint(36), event.flows);
    case 47:
      return read_ids(fixed64(47), event.flows);
    case 42:
      return read_ids(varint(42), event.ended_flows);
    case 48:
      return read_ids(fixed64(48), event.ended_flows);
    default:
      return;
  }
}

}  // namespace

Packet::Packet(std::string_view bytes) {
  bool says_more = false;
  for (wire::Fields field(bytes); field.next();) {
    switch (field.tag()) {
      // clang-format off
      case varint(8): time = field.number(); continue;
      case varint(58): clock = field.number(); continue;
      case varint(10): sequence = field.number(); continue;
      case delimited(11): event = field.bytes(); continue;
      case varint(41): clears_state |= field.number() != 0; break;
      case varint(42): follows_loss = field.number() != 0; break;
      case varint(87): is_first = field.number() != 0; break;
      case delimited(6): snapshot = field.bytes(); break;
      case delimited(12): interned = field.bytes(); break;
      case delimited(33): has_config = true; break;
      case delimited(35): statistics = field.bytes(); break;
      case delimited(43): process = field.bytes(); break;
      case delimited(44): thread = field.bytes(); break;
      case delimited(59): defaults = field.bytes(); break;
      case delimited(60): track = field.bytes(); break;
      case kZlibPackets: zlib_packets = field.bytes(); break;
      case kZstdPackets: zstd_packets = field.bytes(); break;
      // clang-format on
      case varint(13):
        clears_state |= (field.number() & 1) != 0;
        needs_state = (field.number() & 2) != 0;
        continue;
      default:
        has_other_data |= wire::is_delimited(field.tag()) && !is_bookkeeping(wire::field_of(field.tag()));
        continue;
    }
    says_more = true;
  }
  is_only_event = event && !says_more && !clears_state && !has_other_data;
}

bool reports_overflow(std::string_view statistics) {
  for (wire::Fields buffer(statistics); buffer.next();) {
    if (buffer.tag() != delimited(1)) continue;
    for (wire::Fields count(buffer.bytes()); count.next();) {
      const bool is_of_lost_chunks = count.tag() == varint(3) || count.tag() == varint(18);
      if (is_of_lost_chunks && count.number() > 0) return true;
    }
  }
  return false;
}

[[gnu::noinline]] void Event::decode(std::string_view bytes) {
  type = Type::none;
  track = absolute_us = further_us = std::nullopt;
  name = category = {};
  value = 0;
  legacy = {};
  annotations.clear();
  flows.clear();
  ended_flows.clear();
  extra_tracks.of_integers.clear();
  extra_tracks.of_reals.clear();
  extra_integers.clear();
  extra_reals.clear();
  for (wire::Fields field(bytes); field.next();) {
    switch (field.tag()) {
      // clang-format off
      case varint(11): track = field.number(); break;
      case varint(10): name.id = field.number(); break;
      case delimited(23): name.text = field.bytes(); break;
      case delimited(22): category.text = category.text.value_or(field.bytes()); break;
      case kAnnotation: annotations.push_back(field.bytes()); break;
      case delimited(6): legacy = legacy_event(field.bytes()); break;
      case varint(30): value = static_cast<double>(field.integer()); break;
      case fixed64(44): value = field.real(); break;
      case varint(16): absolute_us = field.number(); break;
      case varint(1): further_us = field.number(); break;
      // clang-format on
      case varint(9):
        type = static_cast<Type>(std::min(field.number(), static_cast<std::uint64_t>(Type::unknown)));
        break;
      default:
        decode_list(field, *this);
    }
  }
}

}  // namespace rankscope::perfetto
