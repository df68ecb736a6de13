#pragma once

#include "server/import/spill.h"

/// Turns the ends of arrows, as readers report them, into the records that are matched and spilled.
namespace rankscope {

template <class Ref>
constexpr std::uint32_t number_of(Ref ref) {
  return static_cast<std::uint32_t>(ref);
}

inline MessageEnd lone_end(const ArrowEnd& end) {
  return {end.time, end.time, end.time, number_of(end.process), number_of(end.track)};
}

inline MessageEnd known_end(const KnownEnd& known) {
  return {known.end.time,
          known.call.begin,
          known.call.end,
          number_of(known.end.process),
          number_of(known.end.track),
          number_of(known.function)};
}

inline Half channel_half(Half::Side side, const Channel& channel, Posting posting, const ArrowEnd& end,
                         std::uint64_t bytes) {
  const bool receives = side == Half::Side::receive;
  return {.end = lone_end({end.time, end.track, receives ? channel.receiver : channel.sender}),
          .posting = posting,
          .key = {channel.communicator, static_cast<std::uint64_t>(channel.tag)},
          .peer = number_of(receives ? channel.sender : channel.receiver),
          .side = side,
          .bytes = bytes};
}

/// `serial` orders the ends that share a time.
inline Half link_half(Half::Side side, LinkKey key, const ArrowEnd& end, const LinkInfo& info,
                      std::uint64_t serial) {
  return {lone_end(end),
          {end.time, serial},
          key,
          kNone,
          side,
          info.kind,
          info.bytes.has_value(),
          info.bytes.value_or(0),
          info.tag,
          number_of(info.label)};
}

}  // namespace rankscope
