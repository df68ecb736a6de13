#include "server/formats/mpe/slog1.h"

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/json_writer.h"
#include "server/formats/mpe/names.h"
#include "server/formats/mpe/piece_joiner.h"
#include "server/formats/mpe/slog1_tables.h"

namespace rankscope::mpe {
namespace {

/// Offsets in an interval record, after its two bytes of length.
constexpr std::size_t kTypeAt = 2;
constexpr std::size_t kBebitsAt = 4;
constexpr std::size_t kStartAt = 5;
constexpr std::size_t kDurationAt = 13;
constexpr std::size_t kOriginAt = 21;
constexpr std::size_t kDestinationAt = 28;
constexpr std::size_t kPlaceBytes = 7;

/// Bits of a record's kind.
constexpr std::uint16_t kFixedSize = 64;
constexpr std::uint16_t kArrow = 128;

/// Splits the next argument's numbers off `rest`. Only a record of variable size has other than one.
std::optional<std::string_view> take_argument(std::string_view& rest, bool fixed_size) {
  const std::size_t head = fixed_size ? 0 : 2;
  if (rest.size() < head) return std::nullopt;
  const std::size_t count = fixed_size ? 1 : number_at<std::uint16_t>(rest, 0);
  if (rest.size() < head + 4 * count) return std::nullopt;
  const std::string_view numbers = rest.substr(head, 4 * count);
  rest.remove_prefix(head + 4 * count);
  return numbers;
}

void write_argument(JsonWriter& json, std::string_view numbers) {
  const bool is_list = numbers.size() != 4;
  if (is_list) json.begin_array();
  for (std::size_t at = 0; at < numbers.size(); at += 4) {
    const auto value = number_at<std::uint32_t>(numbers, at);
    json.number(value == UINT32_MAX ? -1 : std::int64_t{value});
  }
  if (is_list) json.end_array();
}

class Slog1Import {
 public:
  Slog1Import(LogFile& file, TraceSink& sink)
      : file_(file), sink_(sink), drawing_(sink), joiner_(drawing_), tables_(read_slog1_tables(file, sink)) {}

  void run() {
    file_.start_second_pass();
    const std::vector<std::uint64_t>& frames = tables_.frames;
    for (std::size_t index = 0; index < frames.size(); ++index) {
      const std::uint64_t next = index + 1 < frames.size() ? frames[index + 1] : LogFile::kNoEnd;
      file_.surviving("damaged_frame", "the rest of that frame was left out",
                      [&] { read_frame(frames[index], next); });
      file_.report_progress();
      if (file_.has_enough()) break;
    }
    const PieceJoiner::Repairs repairs = joiner_.finish();
    drawing_.flush();
    warn_of_pieces("unbegun_state", "first piece, and begins with the earliest that it has", repairs.unbegun);
    warn_of_pieces("unended_state", "last piece, and lasts to the end of its thread", repairs.unended);
  }

 private:
  void warn_of_pieces(WarningKind kind, std::string_view lack, std::uint64_t count) {
    if (count > 0) sink_.warn(kind, fmt::format("a state in {} lacks its {}", file_.path(), lack), count);
  }

  /// The first two sectors hold the records that end in this frame. The others are copies.
  void read_frame(std::uint64_t begin, std::uint64_t next) {
    struct Sector {
      std::uint64_t bytes;
      std::uint32_t records;
    };
    file_.enter(begin, next);
    std::array<Sector, 4> sectors{};
    for (Sector& sector : sectors) sector = {file_.next<std::uint32_t>(), file_.next<std::uint32_t>()};
    if (begin == 0 || sectors[0].bytes + sectors[1].bytes > tables_.frame_bytes) {
      file_.damaged(begin, "a frame claims more than it can hold");
    }
    for (const Sector& sector : std::span(sectors).first(2)) {
      const std::uint64_t end = file_.offset() + sector.bytes;
      file_.enter(file_.offset(), std::min(end, next));
      for (std::uint32_t left = sector.records; left > 0; --left) read_record();
      if (file_.offset() != end) file_.damaged(file_.offset(), "a frame has more records than it counts");
    }
  }

  void read_record() {
    record_offset_ = file_.offset();
    const std::string_view record = file_.bytes(std::max<std::size_t>(file_.next<std::uint16_t>(), 2) - 2);
    const std::uint16_t kind = record.size() < 2 ? 0 : number_at<std::uint16_t>(record, 0);
    const bool is_arrow = (kind & kArrow) != 0;
    const std::size_t fixed_bytes = kDestinationAt + (is_arrow ? kPlaceBytes : 0) + tables_.address_bytes;
    if (record.size() < fixed_bytes) file_.damaged(record_offset_, "a record is too short");
    if (kind >= 2 * kArrow) file_.damaged(record_offset_, "a record is of no known kind");

    const auto type = number_at<std::uint16_t>(record, kTypeAt);
    const auto start = number_at<double>(record, kStartAt);
    const Interval time{time_of(start), time_of(start + number_at<double>(record, kDurationAt))};
    const TrackRef origin = track_at(record.substr(kOriginAt));
    if (is_arrow)
      return draw_arrow(type, {time.begin, origin}, {time.end, track_at(record.substr(kDestinationAt))});

    const std::uint8_t bebits =
        number_at<std::uint8_t>(record, kBebitsAt) & (PieceJoiner::kBegins | PieceJoiner::kEnds);
    const AttributesRef attributes =
        sink_.takes(origin)
            ? arguments(pair_key(type, bebits), record.substr(fixed_bytes), (kind & kFixedSize) != 0)
            : AttributesRef::none;
    joiner_.add({origin, function_of(type), time, type, attributes}, bebits);
  }

  /// The origin is the earlier end, which for a backward arrow is the receiver.
  void draw_arrow(std::uint16_t type, ArrowEnd origin, ArrowEnd destination) {
    const std::string& label = type_of(type).label;
    if (contains_word(label, "backward")) std::swap(origin, destination);
    drawing_.arrow(origin, destination, {.label = sink_.text(label)});
  }

  AttributesRef arguments(std::uint64_t key, std::string_view rest, bool fixed_size) {
    const auto found = rest.empty() ? tables_.layouts.end() : tables_.layouts.find(key);
    if (found == tables_.layouts.end() || !found->second.associations) return AttributesRef::none;
    const ArgumentLayout& layout = found->second;
    rest.remove_prefix(std::min<std::size_t>(4 * *layout.associations, rest.size()));
    std::size_t index = 0;
    for (; const auto numbers = take_argument(rest, fixed_size); ++index) {
      if (index == 0) json_.begin_object();
      json_.key(index < layout.labels.size() ? layout.labels[index] : fmt::format("argument {}", index + 1));
      write_argument(json_, *numbers);
    }
    return index == 0 ? AttributesRef::none : sink_.attributes(json_.end_object().take());
  }

  const IntervalType& type_of(std::uint16_t type) {
    const auto [entry, added] = tables_.types.try_emplace(type);
    if (added) {
      entry->second.label = fmt::format("type {}", type);
      sink_.warn("unnamed_type", fmt::format("a type of record has no name and goes by number (first at {})",
                                             file_.place(record_offset_)));
    }
    return entry->second;
  }

  FunctionRef function_of(std::uint16_t type) {
    const auto [entry, added] = functions_.try_emplace(type);
    if (added) entry->second = drawing_.function(type_of(type).label, type_of(type).color);
    return entry->second;
  }

  /// `place` is a node, a processor and a thread. Threads move between processors.
  TrackRef track_at(std::string_view place) {
    const auto node = number_at<std::uint16_t>(place, 0);
    const auto thread = number_at<std::uint32_t>(place, 3);
    const auto [entry, added] = tracks_.try_emplace(pair_key(node, thread));
    if (added) entry->second = sink_.add_track(describe(node, thread), Arrival::any_order);
    return entry->second;
  }

  TrackInfo describe(std::uint16_t node, std::uint32_t thread) {
    // UTE keeps starts and durations in whole microseconds, so neighbours overlap by one.
    constexpr Time kRounding = 1000;
    const std::uint64_t key = pair_key(node, thread);
    TrackInfo track{.name = fmt::format("thread {}", thread),
                    .order = static_cast<std::int64_t>(key),
                    .thread = thread,
                    .overlap_tolerance = kRounding};
    std::int64_t rank = -1;
    if (const auto entry = tables_.threads.find(key); entry != tables_.threads.end()) {
      track.pid = entry->second.pid;
      track.tid = entry->second.tid;
      rank = entry->second.rank;
    } else {
      sink_.warn("unlisted_thread",
                 fmt::format("a thread is not in the thread table and has no rank (first at {})",
                             file_.place(record_offset_)));
    }
    const std::string host = fmt::format("node {}", node);
    track.process = drawing_.process(rank, host, host);
    if (sink_.info(track.process).host != host) track.name += " on " + host;
    return track;
  }

  LogFile& file_;
  TraceSink& sink_;
  JsonWriter json_;
  Drawing drawing_;
  PieceJoiner joiner_;
  Slog1Tables tables_;
  std::unordered_map<std::uint16_t, FunctionRef> functions_;
  std::unordered_map<std::uint64_t, TrackRef> tracks_;
  std::uint64_t record_offset_ = 0;
};

}  // namespace

void read_slog1(LogFile& file, TraceSink& sink) { Slog1Import(file, sink).run(); }

}  // namespace rankscope::mpe
