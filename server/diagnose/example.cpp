#include "server/diagnose/example.h"

#include "server/query/scoped_totals.h"
#include "server/store/track_slots.h"

namespace rankscope {
namespace {

/// A charge also holds small delays of other functions and processes, one of which may be its worst.
const Delay& worst_of_named(const Finding& finding) {
  const auto fitness = [&](const auto& entry) {
    const auto& [function, process] = entry.first;
    return std::tuple(finding.function == kNone || function == finding.function,
                      finding.process == kNone || process == finding.process, entry.second.severity());
  };
  const auto& candidates = finding.charge.worst_by_place;
  return candidates.empty() || (finding.function == kNone && finding.process == kNone)
             ? finding.charge.worst
             : std::ranges::max_element(candidates, {}, fitness)->second;
}

}  // namespace

Delay example_of(const Evidence& evidence, const Finding& finding) {
  Delay example = worst_of_named(finding);
  if (finding.function == kNone || example.culprit == kNone) return example;

  // A delay that is estimated from sums has no stretch for each function. The longest call stands in.
  const Trace& trace = evidence.trace;
  const SlotFilter filter(trace.tree(), [&](FunctionId function) { return function == finding.function; });
  const auto calls_in = [&](TrackId track, Interval window) {
    return SlotCursor(trace, track, window, &filter, [&] { evidence.query.executor().check(); });
  };
  const auto tracks = sibling_tracks(trace, example.culprit);
  for (const TrackId track : tracks) {
    if (calls_in(track, example.stretch).next() != nullptr) return example;
  }
  const Interval window = evidence.question.window_of(trace.track(example.culprit).process);
  Time longest = 0;
  for (const TrackId track : tracks) {
    SlotCursor calls = calls_in(track, window);
    calls.require_length(length_of_longest(trace, track, window, &filter, 1, longest));
    while (const Slot* call = calls.next()) {
      if (call->time.length() <= longest) continue;
      longest = call->time.length();
      example.stretch = overlap_of(call->time, window);
      example.culprit = track;
      example.waiter = kNone;
    }
  }
  return example;
}

}  // namespace rankscope
