#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/formats/input/input_stream.h"
#include "server/formats/perfetto/messages.h"

namespace rankscope::perfetto {

/// Whether `bytes` start with packets. There is no magic, so it takes a few whose fields have the right
/// types.
bool starts_with_packets(std::string_view bytes);

/// Cuts a file into its packets, passing over damage.
class PacketStream {
 public:
  /// Of one packet, and of what a compressed one holds.
  static constexpr std::size_t kMostPacketBytes = 64 << 20;

  /// Between two of the file's own packets.
  struct Position {
    std::uint64_t offset = 0;
    std::uint64_t inflated_before = 0;
  };

  PacketStream(InputStream& input, ParserSink& sink) : input_(input), sink_(sink) {}

  /// Nothing at the end. The view holds until the next call.
  std::optional<std::string_view> next();
  /// Makes the compressed packets within the latest one come next, if it has any. Throws wire::Malformed if
  /// that one was itself compressed.
  void inflate(const Packet& latest);
  /// Before the latest packet, which must be the file's own and not yet inflated.
  Position position() const { return {offset_, inflated_total_}; }
  /// In place of reading up to there.
  void resume_at(Position position);
  /// For a packet that was read elsewhere.
  void pretend_offset(std::uint64_t offset) { offset_ = offset; }
  bool has_warned() const { return has_warned_; }

  const InputStream& input() const { return input_; }
  /// Of the latest packet, or of the one that held it.
  std::uint64_t offset() const { return offset_; }
  /// Adds that place.
  void warn(WarningKind kind, std::string_view what);
  /// Reports the latest packet as lost.
  void drop(std::string_view why);

 private:
  std::optional<std::string_view> next_inflated();
  /// False if none follows.
  bool find_packets();

  InputStream& input_;
  ParserSink& sink_;
  bool has_warned_ = false;
  std::uint64_t offset_ = 0;
  std::string inflation_damage_;
  std::optional<ByteStream> inflater_;
  std::string_view inflated_;  ///< What is left of it.
  std::uint64_t inflated_total_ = 0;
};

}  // namespace rankscope::perfetto
