#include "server/formats/chrome/stripes.h"

#include <array>
#include <map>

#include "server/base/interner.h"
#include "server/base/pack.h"
#include "server/base/varint.h"

// A digest is its events, a StripeSummary, and the length of the events. An event is numbers, the texts of
// its shape if that is new in the stripe, and those of its other members. A text is its length and its bytes.
namespace rankscope::chrome {
namespace {

/// What many events have in common.
constexpr std::array kShapeMembers{&Event::ph, &Event::pid, &Event::tid, &Event::name, &Event::cat};
constexpr std::array kOwnMembers{&Event::correlation, &Event::id,      &Event::xla_correlation,
                                 &Event::args,        &Event::id2,     &Event::scope,
                                 &Event::bind_id,     &Event::flow_in, &Event::flow_out};

/// The first number of an event has these bits, and below them one for each of its own members that follows.
constexpr unsigned kHasAttributes = 1U << kOwnMembers.size();
constexpr unsigned kDescribesCommunication = kHasAttributes << 1;
/// Its bits, time, length, offset, attributes and shape, and the lengths of its texts.
constexpr std::size_t kMostNumbers = 6 + kShapeMembers.size() + kOwnMembers.size();

/// What the numbers of an event are relative to.
struct Bases {
  std::uint64_t time = 0;
  std::uint64_t offset = 0;
  std::uint64_t attributes = 0;
};

struct StripeSummary {
  static constexpr std::uint64_t kNoEvent = UINT64_MAX;

  std::uint64_t first_event = kNoEvent;  ///< 0 in the first stripe.
  std::uint64_t end = 0;                 ///< Of the stripe's bytes.
  std::uint64_t next_event = 0;
  std::optional<FileHeader> header;  ///< In place of `next_event`, at the end of the file.
  std::map<std::string, std::pair<std::string, std::uint64_t>>
      warnings;  ///< By kind: the first, and a count.

  auto fields() { return std::tie(first_event, end, next_event, header, warnings); }
};

char* put_text(char* out, Json json) {
  return std::copy(json.text.begin(), json.text.end(), put_varint(out, json.text.size()));
}

Json take_text(const char*& in) {
  const std::size_t size = get_varint(in);
  return {{std::exchange(in, in + size), size}};
}

class StripeDigester final : private ParserSink {
 public:
  StripeDigester(const std::string& path, DigestSink& sink)
      : input_(path, InputStream::Content::text, InputStream::Threads::one),
        sink_(sink),
        document_(input_, this) {}

  void run(Piece piece) {
    if (!document_.find_events()) return;
    for (std::uint64_t stripe = piece.number;; stripe += piece.count) {
      summary_ = {.end = (stripe + 1) * piece.stripe_bytes};
      length_ = 0;
      bases_ = {};
      shapes_.clear();
      if (stripe == 0 || document_.seek_event(stripe * piece.stripe_bytes, summary_.end)) {
        summary_.first_event = stripe == 0 ? 0 : input_.offset();
        if (!read_stripe(summary_.end + piece.stripe_bytes)) return;
      } else if (input_.at_end()) {
        return;
      }
      const std::string tail = pack(summary_) + pack(length_);
      records_.replace(length_, tail.size(), tail);
      sink_.add_digest({records_.data(), length_ + tail.size()});
      if (summary_.header) return;
      progress(input_.progress());
    }
  }

 private:
  void warn(WarningKind kind, std::string_view message, std::uint64_t count) override {
    summary_.warnings.try_emplace(std::string(kind.name()), message, 0).first->second.second += count;
  }
  void progress(double fraction) override { sink_.progress(fraction); }

  /// False if it cannot end before `limit`, or meets a second document, whose header others would not know.
  bool read_stripe(std::uint64_t limit) {
    while (document_.next(event_)) {
      const std::uint64_t offset = document_.event_offset();
      if (offset >= summary_.end && document_.can_resume(event_)) {
        summary_.next_event = offset;
        return true;
      }
      if (offset >= limit || document_.has_second_list()) return false;
      if (const auto times = read_times(event_, document_)) add(*times, offset);
    }
    input_.report_damage(*this);
    summary_.header = document_.header();
    return true;
  }

  void add(EventTimes times, std::uint64_t offset) {
    // The shape is first put together further on, since only a new one is kept.
    const std::size_t room = 2 * (document_.event_bytes() + kMostNumbers * kLongestVarint);
    if (records_.size() < length_ + room) records_.resize(2 * (length_ + room));
    char* const shape = records_.data() + length_ + room / 2;
    char* shape_end = shape;
    for (const auto member : kShapeMembers) shape_end = put_text(shape_end, event_.*member);
    const auto [number, is_new] = shapes_.intern({shape, shape_end});

    AttributesRef attributes = AttributesRef::none;
    const char phase = event_.phase();
    if (phase != 'M' && phase != 'C' && event_.args.text.size() <= kMaxAttributeBytes) {
      if (event_.has_attributes()) attributes = sink_.attributes(event_.args.text);
      if (!event_.describes_communication) event_.args = {};
    }
    unsigned members = 0;
    for (std::size_t i = 0; i < kOwnMembers.size(); ++i)
      members |= (event_.*kOwnMembers[i]).absent() ? 0U : 1U << i;
    char* out = put_varint(records_.data() + length_,
                           members | (attributes != AttributesRef::none ? kHasAttributes : 0) |
                               (event_.describes_communication ? kDescribesCommunication : 0));
    out = put_difference(out, times.time, bases_.time);
    out = put_varint(out, phase == 'X' ? times.end - bases_.time : 0);
    out = put_difference(out, offset, bases_.offset);
    if (attributes != AttributesRef::none)
      out = put_difference(out, static_cast<std::uint64_t>(attributes), bases_.attributes);
    out = put_varint(out, number);
    if (is_new) out = std::copy(shape, shape_end, out);
    for (; members != 0; members &= members - 1)
      out = put_text(out, event_.*kOwnMembers[std::countr_zero(members)]);
    length_ = out - records_.data();
  }

  InputStream input_;
  DigestSink& sink_;
  Document document_;
  Event event_;
  StripeSummary summary_;
  std::string records_;
  std::uint64_t length_ = 0;  ///< Of what is used of `records_`.
  Bases bases_;
  Interner shapes_;
};

void replay_events(std::string_view records, const Digest& digest,
                   const std::function<void(const ParsedEvent&)>& visit) {
  struct Shape {
    Event event;
    ShapeFacts facts;
    std::uint64_t members = 0;  ///< A bit for each of its own members that `event` holds.
  };
  std::vector<Shape> shapes;
  Bases bases;
  for (const char* in = records.data(); in < records.data() + records.size();) {
    const std::uint64_t bits = get_varint(in);
    EventTimes times{static_cast<Time>(get_difference(in, bases.time))};
    times.end = static_cast<Time>(bases.time + get_varint(in));
    const std::uint64_t offset = get_difference(in, bases.offset);
    const AttributesRef attributes = (bits & kHasAttributes) != 0
                                         ? digest.adopted(AttributesRef{get_difference(in, bases.attributes)})
                                         : AttributesRef::none;
    const std::uint64_t shape = get_varint(in);
    if (shape == shapes.size()) {
      Event& added = shapes.emplace_back().event;
      for (const auto member : kShapeMembers) added.*member = take_text(in);
    }
    auto& [event, facts, members] = shapes.at(shape);
    const std::uint64_t present = bits % kHasAttributes;
    for (std::uint64_t changed = std::exchange(members, present) | present; changed != 0;
         changed &= changed - 1) {
      const int i = std::countr_zero(changed);
      event.*kOwnMembers[i] = (present >> i & 1) != 0 ? take_text(in) : Json();
    }
    event.describes_communication = (bits & kDescribesCommunication) != 0;
    visit({event, times, offset, facts, attributes});
  }
}

}  // namespace

void digest_stripes(const std::string& path, Piece piece, DigestSink& sink) {
  StripeDigester(path, sink).run(piece);
}

Replay replay_stripes(ParserSink& sink, const std::function<void(const ParsedEvent&)>& visit) {
  Replay replay;
  for (std::size_t stripe = 0; stripe < sink.digest_count() && !replay.header; ++stripe) {
    const Digest digest = sink.digest(stripe);
    const auto length =
        unpack<std::uint64_t>(digest.bytes.substr(digest.bytes.size() - sizeof(std::uint64_t)));
    const auto summary = unpack<StripeSummary>(digest.bytes.substr(length));
    if (summary.end <= replay.resume_at) continue;
    if (summary.first_event != replay.resume_at) break;
    for (const auto& [kind, first] : summary.warnings)
      sink.warn(WarningKind::stored(kind), first.first, first.second);
    replay_events(digest.bytes.substr(0, length), digest, visit);
    replay = {summary.header, summary.next_event};
    sink.progress(static_cast<double>(stripe) / static_cast<double>(sink.digest_count()));
  }
  return replay;
}

}  // namespace rankscope::chrome
