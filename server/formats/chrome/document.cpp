#include "server/formats/chrome/document.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/formats/chrome/repair.h"
#include "server/formats/input/numbers.h"

namespace rankscope::chrome {
namespace {

constexpr std::size_t kLookAhead = 1024;

/// The short key whose opening quote is at `at`, or nothing if no key starts there.
std::string_view key_at(const char* at) {
  constexpr std::size_t kLongestKey = 24;
  if (*at != '"') return {};
  const char* const end = std::find(at + 1, at + kLongestKey, '"');
  return *end == '"' && *after_space(end + 1) == ':' ? std::string_view(at + 1, end) : std::string_view();
}

bool is_outer_key(std::string_view key) {
  return key == "traceEvents" || key == "baseTimeNanoseconds" || key == "distributedInfo" ||
         key == "displayTimeUnit" || key == "traceName" || key == "viztracer_metadata";
}

/// Tells events from the objects inside their `args`. `before` is the last byte that is no space.
bool is_event_start(EventScanner& scanner, const char* at, char before) {
  if (*at != '{' || before == ':') return false;
  Event event;
  return scanner.scan(at, event) != nullptr ? !event.ph.absent() : is_event_key(key_at(after_space(at + 1)));
}

/// A group of one does not communicate, and so does not count.
bool all_groups_have(std::int64_t ranks, Json groups) {
  if (!groups.text.starts_with('[')) return false;
  bool has_any = false;
  for (const char* at = after_space(groups.text.data() + 1); *at == '{'; has_any = true) {
    const char* const end = JsonScanner().value(at);
    const auto size = parse_integer(Json{{at, end}}["pg_size"].whole());
    if (size != ranks && size != 1) return false;
    at = after_space(end);
    if (*at == ',') at = after_space(at + 1);
  }
  return has_any;
}

void read_distributed_info(Json info, FileHeader& header) {
  const auto rank = parse_integer(info["rank"].whole());
  if (rank && *rank >= 0 && *rank <= INT32_MAX) header.rank = *rank;
  const auto ranks = parse_integer(info["world_size"].whole());
  if (ranks && *ranks > 0 && *ranks <= INT32_MAX) header.ranks_in_job = *ranks;
  header.has_one_group = ranks == 2 || parse_integer(info["pg_count"].whole()) == 1 ||
                         (ranks && all_groups_have(*ranks, info["pg_config"]));
}

}  // namespace

bool Document::find_events(std::uint64_t most_bytes) {
  const char first = peek_after_space(false);
  is_bare_ = first == '{' && starts_with_event();
  array_form_ = first == '[' || is_bare_;
  if (array_form_) {
    if (!is_bare_) input_.consume(1);
    where_ = Where::in_events;
  } else if (first == '{') {
    read_outside(most_bytes);
  }
  return where_ == Where::in_events;
}

/// It may need repair, as when Python has written NaN.
bool Document::starts_with_event() {
  constexpr std::size_t kLongestFirstLine = 64 << 10;
  const std::string_view text = input_.window(kLongestFirstLine).substr(0, kLongestFirstLine);
  Event event;
  if (scanner_.scan(text.data(), event) != nullptr) return event.phase() != '\0';
  const std::size_t line_end = text.find('\n');
  return line_end != std::string_view::npos && repair_json(text.substr(0, line_end), repaired_) > 0 &&
         scanner_.scan(repaired_.data(), event) != nullptr && event.phase() != '\0';
}

bool Document::next(Event& event) {
  while (where_ != Where::at_end) {
    if (sink_ != nullptr) input_.report_progress(*sink_);
    if (where_ == Where::outside) {
      read_outside(UINT64_MAX);
      continue;
    }
    const char first = peek_after_space(true);
    event_offset_ = input_.offset();
    if (first == '{') {
      const std::size_t length = scan_whole(event);
      input_.consume(length);
      was_repaired_ = length == 0;
      if (length > 0 || recover_event(event)) return true;
    } else if (input_.at_end()) {
      if (!is_bare_)
        warn("cut_short",
             "the list of events is never closed; Horovod leaves it so, otherwise the file is cut");
      where_ = Where::at_end;
    } else if (first != ']' || !close_events()) {
      warn("damaged_event", "text that is no event was skipped");
      skip_to_landmark();
    }
  }
  return false;
}

/// Zero at the end of the file.
char Document::peek_after_space(bool pass_commas) {
  for (;;) {
    const std::string_view text = input_.window(kLookAhead);
    const char* at = after_space(text.data());
    while (pass_commas && *at == ',') at = after_space(at + 1);
    input_.consume(at - text.data());
    if (at != text.data() + text.size() || text.empty()) return *at;
  }
}

bool Document::seek_event(std::uint64_t from, std::uint64_t to) {
  input_.skip(from - std::min(from, input_.offset()));
  landmark_offset_ = 0;
  Event event;
  for (char before = ' ';; input_.consume(1)) {
    const char byte = peek_after_space(false);
    if (input_.at_end() || input_.offset() >= to) return false;
    if (byte == '{' && before != ':' && scan_whole(event) > 0 && !event.ph.absent()) return true;
    before = byte;
  }
}

std::size_t Document::scan_whole(Event& event) {
  for (std::string_view text = input_.window(kLookAhead);;) {
    if (const char* end = scanner_.scan(text.data(), event)) return end - text.data();
    const std::size_t size = text.size();
    if (scanner_.json().fault() + JsonScanner::kFaultSlack < text.data() + size || size >= kMostEventBytes)
      return 0;
    text = input_.window(std::min(2 * size, kMostEventBytes));
    if (text.size() == size) return 0;
  }
}

bool Document::recover_event(Event& event) {
  const std::size_t length = repair_json(input_.peek(distance_to_landmark()), repaired_);
  if (length > 0 && scanner_.scan(repaired_.data(), event) != nullptr && !event.ph.absent()) {
    warn("repaired_event", "an event was not valid JSON and was repaired");
    input_.consume(length);
    return true;
  }
  if (skip_to_landmark()) {
    warn("damaged_event", "an event is damaged, or too large or deep, and was dropped");
  } else {
    warn("cut_short", "the file ends inside an event, which was dropped");
  }
  return false;
}

/// Passes the "]" if what follows shows that it does end the events.
bool Document::close_events() {
  // A repair may have stopped short of the end of its event, and of the next one's start.
  const std::uint64_t damaged = landmark_offset_ - std::min(landmark_offset_, input_.offset());
  if (damaged > 0 && input_.peek(damaged + 1).substr(damaged) == "{") return false;
  const std::string_view text = input_.window(kLookAhead);
  const char* const after = after_space(text.data() + 1);
  const bool at_end = after == text.data() + text.size();
  const bool outer = *after == '}' || (*after == ',' && *after_space(after + 1) != '{');
  if (!at_end && (array_form_ || !outer)) return false;
  input_.consume(1);
  where_ = Where::outside;
  return true;
}

/// From the position, whose own byte is passed over. At most `kMostEventBytes`, and the rest of the file.
std::size_t Document::distance_to_landmark() {
  if (landmark_offset_ > input_.offset()) return landmark_offset_ - input_.offset();
  std::size_t distance = 1;
  for (char before = ' '; distance < kMostEventBytes; ++distance) {
    const std::string_view text = input_.window(distance + kLookAhead);
    if (distance == text.size()) break;
    const char* const at = &text[distance];
    if (is_event_start(scanner_, at, before) || (!array_form_ && is_outer_key(key_at(at)))) break;
    if (!is_space(*at)) before = *at;
  }
  landmark_offset_ = input_.offset() + distance;
  return distance;
}

/// False if the file ends first.
bool Document::skip_to_landmark() {
  for (std::size_t distance = kMostEventBytes; distance == kMostEventBytes && !input_.at_end();) {
    input_.consume(distance = distance_to_landmark());
    if (sink_ != nullptr) input_.report_progress(*sink_);
  }
  if (input_.at_end()) {
    where_ = Where::at_end;
  } else if (!array_form_ && is_outer_key(key_at(input_.window(kLookAhead).data()))) {
    where_ = Where::outside;
  }
  return where_ != Where::at_end;
}

/// Only counts brackets and picks out the keys that we use, so that other values may be large or broken.
void Document::read_outside(std::uint64_t most_bytes) {
  bool in_string = false;
  while (where_ == Where::outside && input_.offset() < most_bytes) {
    if (sink_ != nullptr) input_.report_progress(*sink_);
    const char byte = peek_after_space(false);
    if (input_.at_end()) {
      event_offset_ = input_.offset();
      if (depth_ > 0) warn("cut_short", "the file ends early, but after its last event");
      where_ = Where::at_end;
    } else if (is_past_end()) {
      event_offset_ = input_.offset();
      warn("trailing_bytes",
           "text after the end of the trace was left out; did two processes write this file?");
      where_ = Where::at_end;
    } else if (byte == '"' && read_outer_key()) {
      in_string = false;
    } else {
      in_string ^= byte == '"';
      if (!in_string) depth_ += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
      input_.skip(byte == '\\' ? 2 : 1);
    }
  }
}

/// Another whole document may follow the first, as `cat` leaves them.
bool Document::is_past_end() {
  if (depth_ > 0 || lists_ == 0) return false;
  const char* const at = input_.window(kLookAhead).data();
  const std::string_view key = *at == '{' ? key_at(after_space(at + 1)) : "";
  return !is_outer_key(key) && key != "schemaVersion";
}

/// Passes a key that we use, and its value; false if none is at the position.
bool Document::read_outer_key() {
  const std::string key(key_at(input_.window(kLookAhead).data()));
  const bool used = key == "baseTimeNanoseconds" || key == "distributedInfo" || key == "host_name" ||
                    key == "samples" || key == "originAtZero" || key == "rankscopeFacts" ||
                    key == "systemTraceEvents";
  if (key != "traceEvents" && !(used && depth_ == 1)) return false;
  event_offset_ = input_.offset();
  input_.consume(input_.window(kLookAhead).find(':') + 1);
  const bool is_array = peek_after_space(false) == '[';
  if (key == "traceEvents") {
    if (!is_array) return true;
    input_.consume(1);
    where_ = Where::in_events;
    depth_ = 1;
    ++lists_;
  } else if (key == "samples") {
    header_.has_samples = is_array && *after_space(input_.window(kLookAhead).data() + 1) != ']';
  } else if (key == "systemTraceEvents") {
    const std::string_view value = input_.window(kLookAhead);
    header_.has_system_trace =
        value.starts_with('{') || (value.starts_with('"') && !value.starts_with(R"("")"));
  } else if (key == "distributedInfo") {
    read_distributed_info(read_outer_value(), header_);
  } else if (key == "originAtZero") {
    header_.origin_at_zero = read_outer_value().text == "true";
  } else if (key == "rankscopeFacts") {
    header_.has_facts = read_outer_value().text == "true";
  } else if (key == "host_name") {
    header_.host = read_outer_value().string();
  } else if (FineTime base;
             parse_decimal(read_outer_value().scalar(), 0, base) && is_valid_time(base.whole)) {
    header_.base = base.whole;
  } else {
    warn("damaged_header", "baseTimeNanoseconds is not a time and was ignored");
  }
  return true;
}

/// Absent if it is beyond repair.
Json Document::read_outer_value() {
  for (std::size_t wanted = kLookAhead; wanted <= kMostEventBytes; wanted *= 2) {
    const std::string_view text = input_.window(wanted);
    if (const char* end = scanner_.json().value(text.data())) return {input_.read(end - text.data())};
    if (text.size() < wanted ||
        scanner_.json().fault() + JsonScanner::kFaultSlack < text.data() + text.size())
      break;
  }
  const std::size_t length =
      input_.at_end() ? 0 : repair_json(input_.peek(distance_to_landmark()), repaired_);
  warn("damaged_header", length > 0 ? "a value outside the events was not valid JSON and was repaired"
                                    : "a value outside the events is damaged and was ignored");
  input_.consume(length);
  return length > 0 ? Json{{repaired_.data(), repaired_.size() - ByteStream::kPadding}} : Json{};
}

void Document::warn(WarningKind kind, std::string_view what) const {
  if (sink_ != nullptr) sink_->warn(kind, fmt::format("{} (first at {})", what, input_.place(event_offset_)));
}

}  // namespace rankscope::chrome
