#include "server/query/call_filter.h"

#include "common/error.h"
#include "server/store/track_slots.h"

namespace rankscope {

CallFilter::CallFilter(const Trace& trace, TrackId track, ContextId context, Interval time)
    : trace_(trace), track_(track), context_(context), time_(time) {
  if (track >= trace.track_count() || context >= trace.tree().size() || !are_in_order(time.begin, time.end))
    fail(ErrorCode::bad_request, "the trace has no such call; take one from a listing of slots");
}

bool CallFilter::holds(const MessageEnd& end, bool ends_its_call) const {
  if (end.track != track_ || end.time < time_.begin || end.time > time_.end) return false;
  if (end.time > time_.begin && end.time < time_.end) return true;

  // Of the calls that touch the instant, the one that fits best has it. What the import saw counts most.
  const CallTree& tree = trace_.tree();
  const auto fit_of = [&](const Slot& slot) {
    const bool was_seen = tree.function(slot.context) == end.function && slot.time.begin <= end.call_begin &&
                          end.call_end <= slot.time.end;
    return std::tuple(was_seen, slot.time == Interval{end.call_begin, end.call_end},
                      slot.time.contains(ends_its_call ? end.time - 1 : end.time), slot.depth);
  };
  using Fit = std::optional<decltype(fit_of({}))>;
  Fit best;
  Fit best_here;
  bool is_here = false;
  SlotCursor cursor(trace_, track_, {end.time - 1, end.time + 1});
  while (const Slot* slot = cursor.next()) {
    if (slot->time.end < end.time) continue;
    if (slot->depth < tree.height(context_)) is_here = slot->context == context_ && slot->time == time_;
    best = std::max(best, Fit(fit_of(*slot)));
    if (is_here) best_here = std::max(best_here, Fit(fit_of(*slot)));
  }
  return best_here && best_here == best;
}

}  // namespace rankscope
