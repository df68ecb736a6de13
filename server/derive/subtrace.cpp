#include "server/derive/subtrace.h"

#include <fmt/core.h>

namespace rankscope {
namespace {

/// Those that begin before `time` and last at least `until`, outermost first.
std::vector<Slot> slots_begun_before(const Trace& trace, TrackId track, Time time, Time until) {
  std::vector<Slot> slots;
  for (SlotCursor cursor(trace, track, {time - 1, time}); const Slot* slot = cursor.next();) {
    if (slot->time.end >= until) slots.push_back(*slot);
  }
  return slots;
}

}  // namespace

std::string name_with_lane(const Trace& trace, const TrackRecord& track) {
  const std::string_view name = trace.text(track.own_name);
  if (track.lane == 0) return std::string(name);
  return fmt::format("{}{}(lane {})", name, name.empty() ? "" : " ", track.lane + 1);
}

bool has_samples_in(const Trace& trace, TrackId track, Interval window) {
  const TrackLayout& layout = trace.layout(track);
  return layout.steps > 0 && layout.begin < window.end && layout.end >= window.begin;
}

void for_each_sample(const Trace& trace, TrackId track, Interval window,
                     const std::function<void(Time, ContextId)>& sample) {
  if (!has_samples_in(trace, track, window)) return;
  const TrackLayout& layout = trace.layout(track);
  if (layout.begin < window.begin) {
    const std::vector<Slot> open = slots_begun_before(trace, track, window.begin, window.begin + 1);
    if (open.empty()) sample(window.begin, kIdle);
    for (std::size_t i = 0; i < open.size(); ++i) {
      if (i + 1 == open.size() || open[i + 1].time.begin != open[i].time.begin)
        sample(open[i].time.begin, open[i].context);
    }
  }
  const StepSource steps = trace.steps(track);
  StepCursor cursor(steps);
  cursor.seek(std::max(window.begin, layout.begin));
  cursor.advance_to(window.end, sample);
  if (layout.end < window.end) return;
  const std::vector<Slot> open = slots_begun_before(trace, track, window.end, window.end);
  if (open.empty()) sample(window.end, kIdle);
  for (std::size_t i = open.size(); i-- > 0;) {
    if (i == 0 || open[i - 1].time.end != open[i].time.end)
      sample(open[i].time.end, trace.tree().parent(open[i].context));
  }
}

}  // namespace rankscope
