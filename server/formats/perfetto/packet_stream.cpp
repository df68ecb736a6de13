#include "server/formats/perfetto/packet_stream.h"

#include <algorithm>

#include "common/error.h"
#include "server/formats/wire/fields.h"

namespace rankscope::perfetto {
namespace {

constexpr char kPacketTag = wire::delimited(1);

enum class Likeness : std::uint8_t { none, possible, telling };

Likeness likeness_to_packet(std::string_view bytes) {
  if (!wire::is_message(bytes)) return Likeness::none;
  Likeness likeness = Likeness::possible;
  for (wire::Fields field(bytes); field.next();) {
    const std::uint32_t number = wire::field_of(field.tag());
    const auto is_among = [&](std::initializer_list<std::uint32_t> numbers) {
      return std::ranges::count(numbers, number) > 0;
    };
    if (is_among({3, 8, 10, 13, 58}) && field.tag() != wire::varint(number)) return Likeness::none;
    if (is_among({1, 2, 6, 11, 12, 59, 60}) &&
        !(wire::is_delimited(field.tag()) && wire::is_message(field.bytes())))
      return Likeness::none;
    if (is_among({6, 10, 11, 60}) || (is_among({50, 133}) && wire::is_delimited(field.tag())))
      likeness = Likeness::telling;
  }
  return likeness;
}

class BytesInMemory final : public ByteProducer {
 public:
  explicit BytesInMemory(std::string_view bytes) : bytes_(bytes) {}
  std::size_t produce(char* to, std::size_t room) override {
    const std::size_t count = bytes_.copy(to, room);
    bytes_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view bytes_;
};

}  // namespace

bool starts_with_packets(std::string_view bytes) {
  constexpr int kEnough = 4;
  constexpr int kMostTried = 64;
  bool is_telling = false;
  for (int count = 0; count < (is_telling ? kEnough : kMostTried) && !bytes.empty(); ++count) {
    if (count > 0 && bytes.front() == '\0') {
      bytes.remove_prefix(1);
      continue;
    }
    if (bytes.front() != kPacketTag) return false;
    const auto head = wire::head_of(bytes);
    if (!head || head->number > bytes.size() - head->size) break;
    const Likeness likeness = likeness_to_packet(bytes.substr(head->size, head->number));
    if (likeness == Likeness::none) return false;
    is_telling = is_telling || likeness == Likeness::telling;
    bytes.remove_prefix(head->size + head->number);
  }
  return is_telling;
}

[[gnu::flatten]] std::optional<std::string_view> PacketStream::next() {
  if (const auto packet = inflater_ ? next_inflated() : std::nullopt) return packet;
  for (;;) {
    input_.report_progress(sink_);
    offset_ = input_.offset();
    const std::string_view start = input_.window(wire::FieldHead::kMostBytes);
    if (start.empty()) return std::nullopt;
    if (start.front() == '\0') {
      input_.consume(std::min(start.find_first_not_of('\0'), start.size()));
      warn("stray_byte", "zeros between packets were passed over");
      continue;
    }
    const bool has_tag = start.front() == kPacketTag;
    const auto head = has_tag ? wire::head_of(start) : std::nullopt;
    if (head && head->number <= kMostPacketBytes) {
      const std::string_view whole = input_.peek(head->size + head->number);
      if (whole.size() == head->size + head->number) {
        input_.consume(whole.size());
        return whole.substr(head->size);
      }
    }
    if (find_packets()) {
      drop("bytes that are no packet of up to 64 MiB were passed over");
    } else if (has_tag) {
      warn("cut_short", "the trace stops within a packet; what precedes was read");
    } else {
      warn("trailing_bytes", "bytes after the last packet were left out");
    }
  }
}

[[gnu::noinline]] bool PacketStream::find_packets() {
  // Enough for several packets of events, and it bounds the cost of a false start.
  constexpr std::size_t kLookAhead = 4096;
  for (input_.consume(1); !input_.at_end();) {
    input_.report_progress(sink_);
    const std::string_view bytes = input_.peek(kLookAhead);
    if (bytes.front() == kPacketTag && starts_with_packets(bytes)) return true;
    input_.consume(std::min(bytes.find(kPacketTag, 1), bytes.size()));
  }
  return false;
}

void PacketStream::resume_at(Position position) {
  input_.skip(position.offset - std::min(position.offset, input_.offset()));
  inflated_total_ = position.inflated_before;
}

void PacketStream::inflate(const Packet& latest) {
  if (!latest.zlib_packets && !latest.zstd_packets) return;
  if (inflater_) throw wire::Malformed();
  const std::string_view data = latest.zlib_packets ? *latest.zlib_packets : *latest.zstd_packets;
  const auto decoder = latest.zlib_packets ? zlib_decoder : zstd_decoder;
  inflation_damage_.clear();
  inflater_.emplace(decoder(ByteStream(std::make_unique<BytesInMemory>(data)), inflation_damage_));
  inflated_ = inflater_->window(kMostPacketBytes + 1);
  inflated_total_ += inflated_.size();
  if (inflated_.size() > kMostPacketBytes ||
      inflated_total_ > InputStream::kFreeBytes + InputStream::kMostExpansion * input_.offset()) {
    fail(ErrorCode::limit,
         "the packet at {} expands to over 64 MiB, or the file more than {} times, which no real trace does",
         input_.place(offset_), InputStream::kMostExpansion);
  }
  // A checksum comes last, so none of it can be trusted.
  if (inflation_damage_.empty()) return;
  inflated_ = {};
  drop("compressed packets are damaged, and were dropped");
}

std::optional<std::string_view> PacketStream::next_inflated() {
  const auto head = wire::head_of(inflated_);
  if (head && head->tag == wire::delimited(1) && head->number <= inflated_.size() - head->size) {
    const std::string_view packet = inflated_.substr(head->size, head->number);
    inflated_.remove_prefix(head->size + head->number);
    return packet;
  }
  if (!inflated_.empty()) drop("compressed bytes that are no packet were passed over");
  inflater_.reset();
  return std::nullopt;
}

[[gnu::noinline]] void PacketStream::warn(WarningKind kind, std::string_view what) {
  has_warned_ = true;
  sink_.warn(kind, fmt::format("{} (first at {})", what, input_.place(offset_)));
}

[[gnu::noinline]] void PacketStream::drop(std::string_view why) {
  warn("damaged_event", fmt::format("{}; later events that build on them may lack names or be early", why));
}

}  // namespace rankscope::perfetto
