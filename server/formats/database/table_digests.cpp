#include "server/formats/database/table_digests.h"

#include <array>

#include "server/base/interner.h"
#include "server/base/pack.h"
#include "server/base/varint.h"

namespace rankscope::database {
namespace {

/// Each digest begins with how many rows its stripe has. That of the tables has this instead.
constexpr std::uint64_t kOfTables = UINT64_MAX;
constexpr std::size_t kHeadBytes = sizeof kOfTables;

std::uint64_t head_of(const Digest& digest) {
  return unpack<std::uint64_t>(digest.bytes.substr(0, kHeadBytes));
}

/// With what it refers to, a row takes about this much of a file.
constexpr std::uint64_t kRowBytes = 64;
/// Ids that lie far apart make short stripes. If they are this much shorter than they should be, finding them
/// costs as much as reading them.
constexpr std::uint64_t kMostShortening = 64;

/// An event's first word has its use and kind above these flags.
enum Flag : std::uint8_t { begins = 1, ends = 2, on_device = 4, named = 8, stored = 16, has_texts = 32 };
constexpr int kFlagBits = 6;
constexpr int kUseBits = 3;

/// Each number of an event is written as its difference from the event before.
struct Latest {
  std::uint64_t time = 0;
  std::uint64_t process = 0;
  std::uint64_t device = 0;
  std::uint64_t line = 0;
  std::uint64_t correlation = 0;
  std::uint64_t attributes = 0;
};

struct Pass {
  std::uint64_t rows = 0;
  std::optional<std::int64_t> next;  ///< The id of the row after those.
};

Pass decode_rows(const EventTable& table, Rows& rows, std::int64_t last_id, AttributeList& attributes,
                 const EventVisitor& visit) {
  for (std::uint64_t count = 0;; ++count) {
    const Row* row = rows.next();
    if (row == nullptr) return {count};
    if (rows.id() > last_id) return {count, rows.id()};
    RowEvent event;
    if (table.decode(*row, event, attributes)) visit(event);
    attributes.resume({});
  }
}

class StripeWriter {
 public:
  explicit StripeWriter(DigestSink& sink) : sink_(sink) {}

  void add(const RowEvent& event, AttributeList& attributes) {
    // Attributes stay text for a reader that may add to them, or for the warning that they are too long.
    const bool keeps_texts = !event.payload.empty() || attributes.unfinished().size() >= kMaxAttributeBytes;
    const AttributesRef reference = keeps_texts ? AttributesRef::none : attributes.take(sink_);
    const bool is_stored = reference != AttributesRef::none;
    const auto [name, is_new] = names_.intern(event.name.value_or(""));

    std::array<char, 10 * kLongestVarint> numbers;
    char* out = put_varint(
        numbers.data(),
        (static_cast<unsigned>(event.kind) << kUseBits | static_cast<unsigned>(event.use)) << kFlagBits |
            (event.begin ? begins : 0) | (event.end ? ends : 0) | (event.device ? on_device : 0) |
            (event.name ? named : 0) | (is_stored ? stored : 0) | (keeps_texts ? has_texts : 0));
    if (event.begin) out = put_difference(out, *event.begin, latest_.time);
    if (event.end) out = put_difference(out, *event.end, latest_.time);
    if (event.device) out = put_difference(out, *event.device, latest_.device);
    if (is_stored) out = put_difference(out, static_cast<std::uint64_t>(reference), latest_.attributes);
    out = put_difference(out, event.process, latest_.process);
    out = put_difference(out, event.line, latest_.line);
    out = put_difference(out, event.correlation, latest_.correlation);
    bytes_.append(numbers.data(), put_varint(out, name) - numbers.data());
    if (is_new) add_text(event.name.value_or(""));
    if (!keeps_texts) return;
    add_text(event.payload);
    add_text(attributes.unfinished());
  }
  void finish(std::uint64_t rows) { sink_.add_digest(pack(rows) + bytes_.append(kLongestVarint, '\0')); }

 private:
  void add_text(std::string_view text) {
    std::array<char, kLongestVarint> size;
    bytes_.append(size.data(), put_varint(size.data(), text.size()) - size.data()).append(text);
  }

  DigestSink& sink_;
  std::string bytes_;
  Interner names_;
  Latest latest_;
};

void replay_stripe(const Digest& digest, AttributeList& attributes, const EventVisitor& visit) {
  const char* in = digest.bytes.data() + kHeadBytes;
  const auto number = [&](std::uint64_t& latest) {
    return static_cast<std::int64_t>(get_difference(in, latest));
  };
  const auto text = [&] {
    const std::size_t size = get_varint(in);
    return std::string_view(std::exchange(in, in + size), size);
  };
  std::vector<std::pair<std::string_view, FunctionRef>> names;
  for (Latest latest; in < digest.bytes.data() + digest.bytes.size() - kLongestVarint;) {
    const std::uint64_t flags = get_varint(in);
    RowEvent event{static_cast<RowEvent::Use>((flags >> kFlagBits) % (1 << kUseBits)),
                   static_cast<SlotKind>(flags >> (kFlagBits + kUseBits))};
    if ((flags & begins) != 0) event.begin = number(latest.time);
    if ((flags & ends) != 0) event.end = number(latest.time);
    if ((flags & on_device) != 0) event.device = number(latest.device);
    if ((flags & stored) != 0)
      event.attributes = digest.adopted(AttributesRef{get_difference(in, latest.attributes)});
    event.process = number(latest.process);
    event.line = number(latest.line);
    event.correlation = number(latest.correlation);
    const std::size_t name = get_varint(in);
    if (name == names.size()) names.emplace_back(text(), FunctionRef::none);
    if ((flags & named) != 0) event.name = names[name].first;
    event.function = &names[name].second;
    if ((flags & has_texts) != 0) {
      event.payload = text();
      attributes.resume(text());
    }
    visit(event);
    attributes.resume({});
  }
}

}  // namespace

void digest_tables(TraceDatabase& database, const std::function<void(const TableVisitor&)>& list_tables,
                   Piece piece, DigestSink& sink) {
  const auto more_rows = static_cast<std::int64_t>(piece.stripe_bytes / kRowBytes);
  const std::uint64_t most_stripes = kMostShortening * (database.size() / piece.stripe_bytes + 1);
  std::map<std::string, TableStripes> tables;
  std::uint64_t stripe = 0;
  bool has_failed = false;
  const auto is_sound = [&] { return !has_failed && stripe < most_stripes && database.damage().empty(); };
  list_tables([&](const EventTable& table) {
    Rows rows(database, table.name, table.columns);
    AttributeList attributes;
    const auto first_from = [&](std::int64_t id) {
      rows.seek(id);
      return rows.next() != nullptr ? std::optional(rows.id()) : std::nullopt;
    };
    const std::uint64_t first_stripe = stripe;
    for (auto first = first_from(INT64_MIN); first && is_sound(); ++stripe) {
      const std::int64_t last = std::min(*first, INT64_MAX - 1 - more_rows) + more_rows;
      const std::optional<std::int64_t> next = first_from(last + 1);
      if (stripe % piece.count == piece.number) {
        StripeWriter writer(sink);
        rows.seek(*first);
        const Pass pass = decode_rows(table, rows, last, attributes,
                                      [&](const RowEvent& event) { writer.add(event, attributes); });
        has_failed = pass.next != next;
        if (is_sound()) writer.finish(pass.rows);
      }
      first = next;
    }
    tables[table.name] = {first_stripe, stripe};
  });
  if (!is_sound() || stripe % piece.count != piece.number) return;
  for (auto& [name, table] : tables) table.rows = database.row_count(name);
  sink.add_digest(pack(kOfTables) + pack(tables));
}

EventSource::EventSource(TraceDatabase& database, ParserSink& sink) : database_(database), sink_(sink) {
  if (sink.digest_count() == 0) return;
  const Digest last = sink.digest(sink.digest_count() - 1);
  if (head_of(last) != kOfTables) return;
  auto tables = unpack<decltype(stripes_)>(last.bytes.substr(kHeadBytes));
  for (const auto& [name, table] : tables) {
    std::uint64_t rows = 0;
    for (std::uint64_t stripe = table.first; stripe < table.end; ++stripe)
      rows += head_of(sink.digest(stripe));
    if (rows != table.rows) return;
  }
  stripes_ = std::move(tables);
}

void EventSource::for_each(const EventTable& table, AttributeList& attributes,
                           const EventVisitor& visit) const {
  const auto found = stripes_.find(table.name);
  if (found == stripes_.end()) {
    Rows rows(database_, table.name, table.columns);
    decode_rows(table, rows, INT64_MAX, attributes, visit);
    return;
  }
  for (std::uint64_t stripe = found->second.first; stripe < found->second.end; ++stripe) {
    replay_stripe(sink_.digest(stripe), attributes, visit);
    sink_.progress(static_cast<double>(stripe) / static_cast<double>(sink_.digest_count()));
  }
}

}  // namespace rankscope::database
