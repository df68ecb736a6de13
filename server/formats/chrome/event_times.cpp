#include "server/formats/chrome/event_times.h"

#include <fmt/core.h>

#include "server/formats/input/numbers.h"

namespace rankscope::chrome {
namespace {

constexpr std::string_view kShownPhases = "XBEiIRnTpCbSeFstf";

/// `ts` and `dur` are microseconds.
bool parse_time(Json value, FineTime& time) { return parse_decimal(value.scalar(), 3, time); }

Time end_of(const Event& event, FineTime begin, const Document& document) {
  if (event.dur.scalar().empty()) return TraceSink::kOpenEnd;
  FineTime length;
  const bool parsed = parse_time(event.dur, length);
  if (parsed && length.whole < 0) {
    document.warn("negative_duration", "a negative dur was taken as 0");
    length = {};
  }
  const Time end = begin.plus(length).rounded();
  if (parsed && is_valid_time(length.whole) && is_valid_time(end)) return end;
  document.warn("bad_time", "an event has a dur that is no time within 146 years, and was dropped");
  return EventTimes::kDropped;
}

}  // namespace

std::optional<EventTimes> read_times(const Event& event, const Document& document) {
  const char phase = event.phase();
  if (phase == 'M') return EventTimes{};
  if (event.ph.absent()) {
    if (!event.ts.absent() || !event.name.absent())
      document.warn("skipped_phase", "an event has no phase and was skipped");
    return std::nullopt;
  }
  FineTime begin;
  if (!parse_time(event.ts, begin) || !is_valid_time(begin.rounded())) {
    document.warn("bad_time", "an event has no ts, or one that is no time within 146 years, and was dropped");
    return std::nullopt;
  }
  if (phase == 'X') return EventTimes{begin.rounded(), end_of(event, begin, document)};
  if (kShownPhases.find(phase) == std::string_view::npos) {
    document.warn("skipped_phase",
                  fmt::format("an event of a phase that is not shown, such as {}, was skipped",
                              event.ph.text.substr(0, 20)));
  }
  return EventTimes{begin.rounded()};
}

}  // namespace rankscope::chrome
