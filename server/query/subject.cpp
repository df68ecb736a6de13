#include "server/query/subject.h"

#include "proto/scope.pb.h"

namespace rankscope {

FunctionSet matching_functions(Query& query, const pb::Pattern& pattern) {
  FunctionSet functions(query.trace(), pattern, query.executor());
  if (functions.is_empty())
    fail(ErrorCode::bad_request, "no function matches \"{}\"; `rankscope search` finds names",
         pattern.text());
  return functions;
}

Interval lived_window(const Trace& trace, std::span<const TrackId> tracks, Interval window) {
  const Interval plausible = overlap_of(window, trace.manifest().focus);
  if (plausible.length() > 0) window = plausible;
  std::optional<Interval> lived;
  for (const TrackId track : tracks) {
    if (const Interval life = life_in(trace, track, window); life.length() > 0)
      lived = hull_of(lived.value_or(life), life);
  }
  const Time instant = std::clamp(window.begin, trace.manifest().span.begin, trace.manifest().span.end);
  return lived.value_or(Interval{instant, instant});
}

bool is_helper_track(const Trace& trace, TrackId track) {
  const TrackKind kind = trace.track(track).kind();
  const TrackLayout& layout = trace.layout(track);
  return kind == TrackKind::thread ? layout.active - layout.waiting <= layout.active / 100
                                   : kind != TrackKind::main;
}

std::vector<TrackId> executing_tracks(const Query& query, const pb::Selection& selection) {
  std::vector<TrackId> tracks = selected_tracks(query, selection);
  std::erase_if(tracks, [&](TrackId track) { return query.trace().track(track).kind() == TrackKind::other; });
  std::ranges::sort(tracks);
  return tracks;
}

std::vector<TrackId> first_of_each_process(const Trace& trace, std::span<const TrackId> tracks) {
  std::vector<TrackId> firsts;
  for (const TrackId track : tracks) {
    const ProcessId process = trace.track(track).process;
    if (firsts.empty() || process == kNone || process != trace.track(firsts.back()).process)
      firsts.push_back(track);
  }
  return firsts;
}

std::vector<TrackId> even_sample(std::span<const TrackId> tracks, std::size_t most) {
  std::vector<TrackId> sample(std::min(most, tracks.size()));
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = tracks[(2 * i + 1) * tracks.size() / (2 * sample.size())];
  return sample;
}

}  // namespace rankscope
