#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "server/formats/wire/fields.h"
#include "server/model/sink.h"

/// What we read of Perfetto's messages. They point into their bytes, and decoding throws wire::Malformed.
namespace rankscope::perfetto {

using Bytes = std::optional<std::string_view>;

struct Packet {
  Packet() = default;
  explicit Packet(std::string_view bytes);

  std::optional<std::uint64_t> time;
  std::optional<std::uint64_t> clock;
  std::uint64_t sequence = 0;
  bool clears_state = false;
  bool needs_state = false;
  bool follows_loss = false;
  bool is_first = false;        ///< Of its sequence.
  bool has_other_data = false;  ///< Of a kind that is not read, such as ftrace.
  bool has_config = false;
  Bytes snapshot;
  Bytes event;
  Bytes interned;
  Bytes statistics;
  Bytes process;
  Bytes thread;
  Bytes defaults;
  Bytes track;
  Bytes zlib_packets;
  Bytes zstd_packets;
  /// Whether it says no more than its time, clock, sequence, `needs_state` and an event.
  bool is_only_event = false;
  /// Of a digested event, which has kept only the annotations that tell of a GPU.
  AttributesRef attributes = AttributesRef::none;
};

constexpr std::uint32_t kZlibPackets = wire::delimited(50);
constexpr std::uint32_t kZstdPackets = wire::delimited(133);
constexpr bool holds_packets(std::uint32_t tag) { return tag == kZlibPackets || tag == kZstdPackets; }

/// Whether the statistics of a recording say that a buffer overflowed.
bool reports_overflow(std::string_view statistics);

/// Written out, or by its id in a table of the sequence.
struct InternedText {
  Bytes text;
  std::optional<std::uint64_t> id;
};

/// The tracks of the values that an event carries besides.
struct ExtraCounters {
  std::vector<std::uint64_t> of_integers;
  std::vector<std::uint64_t> of_reals;
};

/// What an event has, as well as the defaults of a sequence, whose fields are numbered alike.
struct Event {
  enum class Type : std::uint8_t { none, begin, end, instant, counter, unknown };
  /// Chrome's JSON events, in protobuf.
  struct Legacy {
    std::uint64_t phase = 0;
    std::uint64_t length_us = 0;
    std::uint64_t id = 0;
    bool is_local = false;  ///< The id holds within its process.
    std::optional<std::int64_t> pid;
    std::optional<std::int64_t> tid;
  };

  static constexpr std::uint32_t kAnnotation = wire::delimited(4);

  /// Starts anew, keeping the memory.
  void decode(std::string_view bytes);

  Type type = Type::none;
  std::optional<std::uint64_t> track;
  InternedText name;
  InternedText category;  ///< The first.
  double value = 0;
  std::optional<std::uint64_t> absolute_us;
  std::optional<std::uint64_t> further_us;
  Legacy legacy;
  std::vector<std::string_view> annotations;
  std::vector<std::uint64_t> flows;
  std::vector<std::uint64_t> ended_flows;
  std::vector<double> extra_integers;
  std::vector<double> extra_reals;
  ExtraCounters extra_tracks;
};

}  // namespace rankscope::perfetto
