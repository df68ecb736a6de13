#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <tuple>

#include "common/time.h"
#include "server/model/collective_kind.h"
#include "server/model/ids.h"

/// What lies beside the steps. `fields` gives the order on disk, where new fields go last; the `kNearFirst`
/// fields that follow the first are times close to it. `<` is the order of listings.
namespace rankscope {

/// One end of a message.
struct MessageEnd {
  Time time = 0;
  /// The call that it lies in, from the step before to the step after. Both are `time` if there is none.
  Time call_begin = 0;
  Time call_end = 0;
  ProcessId process = kNone;
  TrackId track = kNone;
  FunctionId function = kNone;  ///< Of that call.

  auto operator<=>(const MessageEnd&) const = default;
};

struct Message {
  MessageEnd from;
  MessageEnd to;
  Time posted = 0;  ///< When the receive was started.
  std::uint64_t bytes = 0;
  std::int64_t tag = kNoTag;
  StringId label = kNone;
  ArrowKind kind = ArrowKind::message;

  static constexpr std::size_t kNearFirst = 6;
  auto fields() {
    return std::tie(from.time, from.call_begin, from.call_end, to.time, to.call_begin, to.call_end, posted,
                    from.process, from.track, from.function, to.process, to.track, to.function, bytes, tag,
                    label, kind);
  }
  Interval extent() const { return {std::min(from.time, to.time), std::max(from.time, to.time)}; }
  bool operator<(const Message& other) const {
    if (extent().begin != other.extent().begin) return extent().begin < other.extent().begin;
    return std::tie(from, to, posted, bytes, tag, label, kind) <
           std::tie(other.from, other.to, other.posted, other.bytes, other.tag, other.label, other.kind);
  }
};

struct CollectiveMember {
  Time begin = 0;
  Time end = 0;
  ProcessId process = kNone;
  TrackId track = kNone;
  FunctionId function = kNone;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;

  static constexpr std::size_t kNearFirst = 1;
  auto fields() { return std::tie(begin, end, process, track, function, bytes_sent, bytes_received); }
  auto operator<=>(const CollectiveMember&) const = default;
};

struct Collective {
  Time begin = 0;  ///< Of the earliest member.
  Time end = 0;    ///< Of the latest.
  std::uint64_t communicator = 0;
  std::uint64_t sequence = 0;
  StringId communicator_name = kNone;
  CollectiveKind kind = CollectiveKind::other;
  ProcessId root = kNone;   ///< As recorded, or else inferred from the times.
  std::uint64_t bytes = 0;  ///< Sent by all members.
  std::uint32_t member_count = 0;
  std::uint32_t members_file = 0;  ///< Where the members lie, ordered by begin.
  std::uint64_t members_offset = 0;
  std::uint64_t members_size = 0;

  static constexpr std::size_t kNearFirst = 1;
  auto fields() {
    return std::tie(begin, end, communicator, sequence, communicator_name, kind, root, bytes, member_count,
                    members_file, members_offset, members_size);
  }
  Interval extent() const { return {begin, end}; }
  bool operator<(const Collective& other) const {
    return std::tie(begin, end, communicator, sequence) <
           std::tie(other.begin, other.end, other.communicator, other.sequence);
  }
};

struct Marker {
  Time time = 0;
  ProcessId process = kNone;
  TrackId track = kNone;
  StringId name = kNone;
  std::uint32_t part = 0;  ///< With `serial`, its place in the source.
  std::uint64_t serial = 0;
  std::uint32_t writer = 0;  ///< Whose attributes.
  std::uint64_t attributes = UINT64_MAX;

  static constexpr std::size_t kNearFirst = 0;
  auto fields() { return std::tie(time, process, track, name, part, serial, writer, attributes); }
  Interval extent() const { return {time, time}; }
  bool operator<(const Marker& other) const {
    return std::tie(time, part, serial) < std::tie(other.time, other.part, other.serial);
  }
};

/// Whole values, which most are, are kept as integers because those have small differences.
struct CounterSample {
  Time time = 0;
  std::int64_t whole = 0;
  std::uint64_t real_bits = 0;

  static CounterSample of(Time time, double value) {
    if (std::abs(value) < 0x1p62 && value == std::trunc(value))
      return {time, static_cast<std::int64_t>(value), 0};
    return {time, 0, std::bit_cast<std::uint64_t>(value)};
  }
  double value() const {
    return real_bits != 0 ? std::bit_cast<double>(real_bits) : static_cast<double>(whole);
  }

  static constexpr std::size_t kNearFirst = 0;
  auto fields() { return std::tie(time, whole, real_bits); }
  Interval extent() const { return {time, time}; }
};

/// A counter's level over a stretch of time: its value, or the rate per second of an accumulated one.
struct CounterLevels {
  double min = HUGE_VAL;
  double max = -HUGE_VAL;
  double integral = 0;  ///< Over seconds.
  Time covered = 0;

  /// The level from `earlier` until `later`.
  static double between(const CounterSample& earlier, const CounterSample& later, bool accumulated) {
    if (!accumulated) return earlier.value();
    return (later.value() - earlier.value()) * 1e9 / static_cast<double>(later.time - earlier.time);
  }
  void add(double level, Time length) {
    add({level, level, level * static_cast<double>(length) / 1e9, length});
  }
  void add(const CounterLevels& more) {
    *this = {std::min(min, more.min), std::max(max, more.max), integral + more.integral,
             covered + more.covered};
  }
};

}  // namespace rankscope
