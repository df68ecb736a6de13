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

}  // namespace rankscope
