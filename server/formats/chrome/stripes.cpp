#include "server/formats/chrome/stripes.h"

#include <array>
#include <map>

#include "server/base/interner.h"
#include "server/base/pack.h"

// A digest is its events, a StripeSummary, and the length of the events. An event is a StripeRecord, the
// texts of its shape if that is new in the stripe, and those of its other members. A text is its length and
// its bytes.
namespace rankscope::chrome {
namespace {

/// What many events have in common.
constexpr std::array kShapeMembers{&Event::ph, &Event::pid, &Event::tid, &Event::name, &Event::cat};
constexpr std::array kOwnMembers{&Event::correlation, &Event::id,      &Event::xla_correlation,
                                 &Event::args,        &Event::id2,     &Event::scope,
                                 &Event::bind_id,     &Event::flow_in, &Event::flow_out};

struct StripeRecord {
  EventTimes times;
  AttributesRef attributes;
  std::uint64_t offset : 54;
  std::uint64_t members : kOwnMembers.size();  ///< A bit for each that follows.
  std::uint64_t describes_communication : 1;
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

void put_text(std::string& bytes, Json json) {
  packing::put(bytes, static_cast<std::uint32_t>(json.text.size()));
  bytes += json.text;
}

Json take_text(std::string_view& bytes) {
  std::uint32_t size = 0;
  packing::get(bytes, size);
  const Json json{bytes.substr(0, size)};
  bytes.remove_prefix(size);
  return json;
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
      records_.clear();
      shapes_.clear();
      if (stripe == 0 || document_.seek_event(stripe * piece.stripe_bytes, summary_.end)) {
        summary_.first_event = stripe == 0 ? 0 : input_.offset();
        if (!read_stripe(summary_.end + piece.stripe_bytes)) return;
      } else if (input_.at_end()) {
        return;
      }
      const std::uint64_t length = records_.size();
      sink_.add_digest(records_.append(pack(summary_)).append(pack(length)));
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
    StripeRecord record{times, AttributesRef::none, offset, 0, event_.describes_communication ? 1U : 0U};
    const char phase = event_.phase();
    if (phase != 'M' && phase != 'C' && event_.args.text.size() <= kMaxAttributeBytes) {
      if (event_.has_attributes()) record.attributes = sink_.attributes(event_.args.text);
      if (!event_.describes_communication) event_.args = {};
    }
    for (std::size_t i = 0; i < kOwnMembers.size(); ++i)
      record.members |= (event_.*kOwnMembers[i]).absent() ? 0U : 1U << i;
    shape_.clear();
    for (const auto member : kShapeMembers) put_text(shape_, event_.*member);
    const auto [shape, is_new] = shapes_.intern(shape_);
    packing::put(records_, record);
    packing::put(records_, shape);
    if (is_new) records_ += shape_;
    for (unsigned rest = record.members; rest != 0; rest &= rest - 1)
      put_text(records_, event_.*kOwnMembers[std::countr_zero(rest)]);
  }

  InputStream input_;
  DigestSink& sink_;
  Document document_;
  Event event_;
  StripeSummary summary_;
  std::string records_;
  Interner shapes_;
  std::string shape_;
};

void replay_events(std::string_view records, const Digest& digest,
                   const std::function<void(const ParsedEvent&)>& visit) {
  std::vector<std::pair<Event, FunctionRef>> shapes;
  while (!records.empty()) {
    StripeRecord record{};
    std::uint32_t shape = 0;
    packing::get(records, record);
    packing::get(records, shape);
    if (shape == shapes.size()) {
      Event& added = shapes.emplace_back(Event(), FunctionRef::none).first;
      for (const auto member : kShapeMembers) added.*member = take_text(records);
    }
    auto& [event, function] = shapes.at(shape);
    for (std::size_t i = 0; i < kOwnMembers.size(); ++i)
      event.*kOwnMembers[i] = (record.members >> i & 1) != 0 ? take_text(records) : Json();
    event.describes_communication = record.describes_communication != 0;
    visit({event, record.times, record.offset, digest.adopted(record.attributes), &function});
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
