#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "server/query/selection.h"
#include "server/store/track_slots.h"

namespace rankscope {

/// What belongs to a window and a selection, as the listings define it. Packable.
struct Subtrace {
  Interval window = Interval::everything();
  std::vector<TrackId> tracks;  ///< Sorted.
  PlaceFilter places;

  static Subtrace whole(const Trace& trace) { return {.tracks = all_below(trace.track_count())}; }
  bool is_whole() const { return window == Interval::everything() && places.passes_all(); }

  bool has_track(TrackId track) const { return std::ranges::binary_search(tracks, track); }
  // These look only at the place, not at the window.
  bool selects(const Message& message) const {
    return places(message.from.process, message.from.track) || places(message.to.process, message.to.track);
  }
  bool selects(const CounterRecord& counter) const { return places(counter.process, counter.track); }

  auto fields() { return std::tie(window, tracks, places); }
};

/// The track's name without its process, but with its lane.
std::string name_with_lane(const Trace& trace, const TrackRecord& track);

/// Calls `enter(slot)` and `leave(slot)` for the slots that `cursor` gives, in the order of time.
template <class Enter, class Leave>
void for_each_call(SlotCursor& cursor, Enter enter, Leave leave) {
  std::vector<Slot> open;
  const auto leave_to_depth = [&](std::uint32_t depth) {
    for (; !open.empty() && open.back().depth >= depth; open.pop_back()) leave(open.back());
  };
  while (const Slot* slot = cursor.next()) {
    leave_to_depth(slot->depth);
    enter(open.emplace_back(*slot));
  }
  leave_to_depth(0);
}

/// Whether `for_each_sample` has any to give.
bool has_samples_in(const Trace& trace, TrackId track, Interval window);

/// Calls `sample(time, context)` for a track's samples in `window`, idle ones too. Further stacks before and
/// after them give the slots that reach beyond the window their true ends.
void for_each_sample(const Trace& trace, TrackId track, Interval window,
                     const std::function<void(Time, ContextId)>& sample);

/// Calls `visit` with a counter's values in the window and the nearest one on either side, which tell its
/// level at the window's ends.
template <class Visit>
void for_each_counter_value(const Trace& trace, std::uint32_t counter, Interval window, Visit visit) {
  const RecordTable<CounterSample> table = trace.counter_samples(counter);
  const std::uint64_t earlier =
      table.blocks().count_while([&](const TableBlock& block) { return block.first_begin <= window.begin; });
  TableCursor cursor(table,
                     {earlier > 0 ? table.blocks()[earlier - 1].first_begin : window.begin, kTimeLimit});
  const CounterSample* value = cursor.next();
  std::optional<CounterSample> before;
  for (; value != nullptr && value->time <= window.begin; value = cursor.next()) before = *value;
  if (before) visit(*before);
  for (; value != nullptr; value = cursor.next()) {
    visit(*value);
    if (value->time >= window.end) return;
  }
}

}  // namespace rankscope
