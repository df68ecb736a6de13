#include "server/analysis/stalls.h"

#include "server/analysis/meetings.h"
#include "server/query/track_reader.h"

namespace rankscope {
namespace {

constexpr std::size_t kWitnessProcesses = 4;
constexpr std::size_t kMostWitnessTracks = 256;
constexpr std::size_t kMostStalls = 6;
/// A stall is this many times longer than the longest ordinary wait.
constexpr Time kStallFactor = 3;
/// Its cause is sought at most this many of its lengths before it.
constexpr Time kLengthsBefore = 4;

bool is_longer(Interval a, Interval b) {
  return std::pair(-a.length(), a.begin) < std::pair(-b.length(), b.begin);
}

/// Longest first.
std::vector<Interval> longest_waits(const Trace& trace, TrackId track, const Subject& subject,
                                    const Worker& worker) {
  const SubjectFilter counts(trace, subject);
  const bool is_main = trace.track(track).kind() == TrackKind::main;
  const auto waits = [&](ContextId at) {
    return is_main ? trace.tree().waiting(at) : is_remote(trace.tree(), at);
  };
  std::vector<Interval> longest;
  const auto note = [&](Interval wait) {
    if (longest.size() > kMostStalls && !is_longer(wait, longest.back())) return;
    if (wait.length() == 0 || !counts(kNone, track, wait.begin)) return;
    longest.insert(std::ranges::upper_bound(longest, wait, is_longer), wait);
    longest.resize(std::min(longest.size(), kMostStalls + 1));
  };

  const Interval window = subject.time.window;
  const StepSource steps = trace.steps(track);
  StepCursor cursor(steps);
  cursor.seek(window.begin);
  bool waiting = waits(cursor.context());
  Time since = window.begin;
  cursor.advance_to(window.end, [&](Time time, ContextId context) {
    if (waits(context) == waiting) return;
    worker.check();
    if (waiting) note({since, time});
    waiting = !waiting;
    since = time;
  });
  if (waiting) note({since, window.end});
  return longest;
}

using StallLists = ByPlace<std::vector<Interval>>;

const Fold<Subject, StallLists> kStalls("stalls", [](const Trace& trace, const Subject& subject,
                                                     std::span<const Item> tracks, StallLists& lists,
                                                     Worker& worker) {
  for (const Item track : tracks) {
    std::vector<Interval> stalls = longest_waits(trace, track.id, subject, worker);
    if (stalls.empty()) continue;
    std::size_t count = stalls.size() - 1;
    while (count > 0 && stalls[count - 1].length() / kStallFactor < stalls[count].length()) --count;
    stalls.resize(count);
    for (Interval& stall : stalls) {
      const Time room = stall.begin - subject.time.window.begin;
      const Time earliest = stall.begin - kLengthsBefore * std::min(stall.length(), room / kLengthsBefore);
      stall.begin = last_meeting_end(trace, track.id, {earliest, stall.begin});
    }
    lists.add(track, std::move(stalls));
  }
});

}  // namespace

std::vector<Interval> find_stalls(Query& query, const Subject& subject, std::span<const TrackId> tracks) {
  const Trace& trace = query.trace();
  std::vector<TrackId> witnesses;
  for (const TrackId first : even_sample(first_of_each_process(trace, tracks), kWitnessProcesses)) {
    for (const TrackId track : sibling_tracks(trace, first)) {
      if (std::ranges::binary_search(tracks, track)) witnesses.push_back(track);
    }
  }
  witnesses.resize(std::min(witnesses.size(), kMostWitnessTracks));
  std::vector<Interval> seen;
  for (const auto& [place, stalls] : kStalls.run(query, subject, witnesses, "seeking stalls").entries)
    seen.insert(seen.end(), stalls.begin(), stalls.end());

  std::ranges::sort(seen, {}, &Interval::begin);
  std::vector<Interval> stalls;
  for (const Interval stall : seen) {
    if (stalls.empty() || stall.begin >= stalls.back().end) stalls.push_back(stall);
    stalls.back() = hull_of(stalls.back(), stall);
  }
  std::ranges::sort(stalls, is_longer);
  stalls.resize(std::min(stalls.size(), kMostStalls));
  // A message that takes no time is sent in the instant after the wait.
  for (Interval& stall : stalls) stall.end = std::min(stall.end + 1, subject.time.window.end);
  return stalls;
}

}  // namespace rankscope
