#include "server/import/loose_calls.h"

namespace rankscope {

LooseCalls::LooseCalls(const Recording& recording, const SortSpace& space)
    : recording_(recording), marks_(space.share(4)), slots_(space.share(2)), ends_(space.share(4)) {}

void LooseCalls::add_slot(LooseSlot slot) {
  slot.serial = serial_++;
  slots_.add(slot);
}

void LooseCalls::add_mark(std::uint32_t track, Time time, FunctionId function, AttributesRef attributes) {
  marks_.add({track, function, time, serial_++, attributes});
}

void LooseCalls::pair_marks() {
  std::vector<LooseSlot> open;
  const auto leave_open = [&] {
    for (const LooseSlot& slot : open) slots_.add(slot);
    open.clear();
  };
  while (const Mark* mark = marks_.next()) {
    if (!open.empty() && open.back().track != mark->track) leave_open();
    if (mark->function != kNone) {
      open.push_back(
          {mark->track, mark->function, {mark->time, TraceSink::kOpenEnd}, mark->serial, mark->attributes});
    } else if (open.empty()) {
      recording_.warn("end_without_begin", "the end of a call has no begin and was dropped", mark->track,
                      mark->time);
    } else {
      open.back().time.end = mark->time;
      open.back().end_attributes = mark->attributes;
      slots_.add(open.back());
      open.pop_back();
    }
  }
  leave_open();
  marks_.clear();
}

void LooseCalls::replay(const std::function<Time(std::uint32_t)>& end_of,
                        const std::function<void()>& check) {
  pair_marks();
  std::optional<Lanes> lanes;
  std::uint32_t current = kNone;
  const auto lanes_of = [&](std::uint32_t track) -> Lanes& {
    if (std::exchange(current, track) != track) {
      if (lanes) lanes->close();
      lanes.emplace(recording_, track);
    }
    return *lanes;
  };
  const LooseEnd* end = ends_.next();
  for (std::uint64_t count = 1; const LooseSlot* sorted = slots_.next(); ++count) {
    for (; end != nullptr && end->precedes(*sorted); end = ends_.next())
      lanes_of(end->end.track).add_end(*end);
    LooseSlot slot = *sorted;
    if (slot.time.end == TraceSink::kOpenEnd) {
      slot.time.end = std::max(slot.time.begin, end_of(slot.track));
      recording_.warn("unclosed_slot", "a call never ends, and was closed where its track ends", slot.track,
                      slot.time.begin);
    }
    lanes_of(slot.track).add(slot);
    if (count % 65536 == 0) check();
  }
  for (; end != nullptr; end = ends_.next()) lanes_of(end->end.track).add_end(*end);
  if (lanes) lanes->close();
  slots_.clear();
  ends_.clear();
}

}  // namespace rankscope
