#include "server/formats/perfetto/stripes.h"

#include "server/base/pack.h"
#include "server/base/varint.h"
#include "server/formats/perfetto/sequence.h"
#include "server/formats/wire/fields.h"

namespace rankscope::perfetto {
namespace {

/// What precedes the bytes of each packet in a digest.
struct Entry {
  enum Flag : std::uint8_t {
    is_only_event = 1,  ///< The bytes are those of its event, and the entry tells the rest.
    has_time = 2,
    has_clock = 4,
    needs_state = 8,
    has_attributes = 16,
  };

  std::uint64_t flags = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  std::uint64_t sequence = 0;
  std::uint64_t time = 0;
  std::uint64_t clock = 0;
  std::uint64_t attributes = 0;
};

/// Each is written as its difference from the entry before.
constexpr std::array kNumbers = {&Entry::offset, &Entry::sequence, &Entry::time, &Entry::clock,
                                 &Entry::attributes};

/// Ends a digest. It is longer than a varint, so that reading the last one stays within the digest.
struct Trailer {
  PacketStream::Position next;
  std::uint64_t ends_file = 0;
};

class StripeWriter {
 public:
  explicit StripeWriter(DigestSink& sink) : sink_(sink) {}

  /// `interned` is null if the packet will be dropped. Throws wire::Malformed.
  void add(std::uint64_t offset, std::string_view bytes, const Packet& packet, const Interned* interned) {
    Entry entry = latest_;
    entry.flags = 0;
    entry.offset = offset;
    kept_.clear();
    if (packet.is_only_event && interned != nullptr) {
      entry.flags = Entry::is_only_event | (packet.time ? Entry::has_time : 0) |
                    (packet.clock ? Entry::has_clock : 0) | (packet.needs_state ? Entry::needs_state : 0);
      entry.sequence = packet.sequence;
      entry.time = packet.time.value_or(entry.time);
      entry.clock = packet.clock.value_or(entry.clock);
      keep_event(*packet.event, *interned, entry);
    } else {
      for (wire::Fields field(bytes); field.next();) {
        if (!holds_packets(field.tag())) kept_ += field.whole();
      }
    }
    std::array<char, (2 + kNumbers.size()) * kLongestVarint> head;
    char* end = put_varint(put_varint(head.data(), entry.flags), kept_.size());
    for (const auto number : kNumbers) end = put_difference(end, entry.*number, latest_.*number);
    digest_.append(head.data(), end - head.data()).append(kept_);
  }

  void finish(const Trailer& trailer) {
    sink_.add_digest(digest_ += pack(trailer));
    digest_.clear();
    latest_ = {};
  }

 private:
  void keep_event(std::string_view event, const Interned& interned, Entry& entry) {
    annotations_.clear();
    annotation_fields_.clear();
    const char* unkept = event.data();
    for (wire::Fields field(event); field.next();) {
      if (field.tag() != Event::kAnnotation) continue;
      const std::string_view whole = field.whole();
      if (unkept < whole.data()) kept_.append(unkept, whole.data() - unkept);
      unkept = whole.data() + whole.size();
      annotations_.push_back(field.bytes());
      annotation_fields_.push_back(whole);
    }
    kept_.append(unkept, event.data() + event.size() - unkept);
    if (annotations_.empty()) return;
    interned.write_attributes(annotations_, json_, names_);
    if (json_.size() > kMaxAttributeBytes) throw wire::Malformed();
    entry.flags |= Entry::has_attributes;
    entry.attributes = static_cast<std::uint64_t>(sink_.attributes(json_));
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (tells_of_gpu(names_[i])) kept_ += annotation_fields_[i];
    }
  }

  DigestSink& sink_;
  std::string digest_;
  Entry latest_;

  // Of one packet.
  std::string kept_;
  std::string json_;
  std::vector<std::string_view> annotations_;
  std::vector<std::string_view> annotation_fields_;
  std::vector<std::string_view> names_;
};

void digest_packets(InputStream& input, Piece piece, DigestSink& sink) {
  PacketStream packets(input, sink);
  std::map<std::uint64_t, Sequence> sequences;
  StripeWriter writer(sink);
  for (std::uint64_t stripe = piece.number;;) {
    const Bytes bytes = packets.next();
    if (packets.has_warned() || (!bytes && !input.damage().empty())) return;
    for (; packets.offset() >= (stripe + 1) * piece.stripe_bytes; stripe += piece.count)
      writer.finish({packets.position()});
    const bool is_own = packets.offset() >= stripe * piece.stripe_bytes;
    if (!bytes) return is_own ? writer.finish({packets.position(), 1}) : void();

    const Packet packet(*bytes);
    packets.inflate(packet);
    if (packet.has_config) sequences.clear();
    Sequence& sequence = sequences[packet.sequence];
    const bool is_understood = sequence.follow(packet);
    if (is_own)
      writer.add(packets.offset(), *bytes, packet, is_understood ? &sequence.state.interned : nullptr);
  }
}

}  // namespace

void digest_stripes(const std::string& path, Piece piece, DigestSink& sink) {
  InputStream input(path, InputStream::Content::text, InputStream::Threads::one);
  try {
    digest_packets(input, piece, sink);
  } catch (const wire::Malformed&) {
    return;
  }
}

std::optional<PacketStream::Position> replay_stripes(ParserSink& sink, PacketStream& packets,
                                                     const std::function<void(const Packet&)>& take) {
  Trailer trailer;
  Packet packet;
  for (std::size_t stripe = 0; stripe < sink.digest_count(); ++stripe) {
    const Digest digest = sink.digest(stripe);
    const char* const end = digest.bytes.data() + digest.bytes.size() - sizeof trailer;
    trailer = unpack<Trailer>({end, sizeof trailer});
    Entry entry;
    for (const char* in = digest.bytes.data(); in < end; in += entry.size) {
      entry.flags = get_varint(in);
      entry.size = get_varint(in);
      for (const auto number : kNumbers) get_difference(in, entry.*number);
      const auto has = [&](Entry::Flag flag) { return (entry.flags & flag) != 0; };
      packets.pretend_offset(entry.offset);
      if (!has(Entry::is_only_event)) {
        take(Packet({in, entry.size}));
        continue;
      }
      packet.time = has(Entry::has_time) ? std::optional(entry.time) : std::nullopt;
      packet.clock = has(Entry::has_clock) ? std::optional(entry.clock) : std::nullopt;
      packet.sequence = entry.sequence;
      packet.needs_state = has(Entry::needs_state);
      packet.event.emplace(in, entry.size);
      packet.attributes =
          has(Entry::has_attributes) ? digest.adopted(AttributesRef{entry.attributes}) : AttributesRef::none;
      take(packet);
    }
    sink.progress(static_cast<double>(stripe) / static_cast<double>(sink.digest_count()));
  }
  return trailer.ends_file != 0 ? std::nullopt : std::optional(trailer.next);
}

}  // namespace rankscope::perfetto
