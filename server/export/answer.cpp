#include "server/export/answer.h"

#include <cmath>

#include "common/error.h"
#include "common/text.h"
#include "proto/experiments.pb.h"
#include "server/derive/store_copy.h"
#include "server/export/exporting.h"
#include "server/import/store_builder.h"
#include "server/query/scoped_totals.h"

namespace rankscope {
namespace {

constexpr double kUsualHostSpeed = 1e9;

void export_store(Exporting& exporting) {
  Executor& executor = exporting.query.executor();
  const Manifest& original = exporting.trace.manifest();
  const Source source = StoreCopy{exporting.trace.store(), exporting.subtrace}.source(original.paths);
  build_store(executor, {.ready = {source, source.open(executor.front().cache)},
                         .options = exporting.options,
                         .folder = exporting.scratch(),
                         .manifest = {.name = original.name,
                                      .paths = original.paths,
                                      .clocks_aligned = original.clocks_aligned}});
  exporting.send_folder(exporting.scratch());
}

/// A line for each stack that has time of its own.
void export_folded(Exporting& exporting) {
  const Trace& trace = exporting.trace;
  const CallTree& tree = trace.tree();
  const auto totals =
      totals_of(exporting.query.executor(), trace, exporting.subtrace.tracks, {exporting.subtrace.window});
  std::string stack;
  std::vector<std::size_t> lengths{0};  // Of `stack`, at each height.
  exporting.begin_file("");
  for (const ProfileEntry& entry : context_profile(tree, totals)) {
    lengths.resize(tree.height(entry.id));
    stack.resize(lengths.back());
    if (lengths.size() > 1) stack += ';';
    for (const char letter : printable(trace.function_name(tree.function(entry.id))))
      stack += letter == ';' ? ':' : letter;
    lengths.push_back(stack.size());
    if (entry.exclusive > 0) exporting.write(fmt::format("{} {}\n", stack, entry.exclusive));
  }
}

ReplayOptions replay_options(const pb::ExportRequest& request) {
  const double speed = request.has_host_speed() ? request.host_speed() : kUsualHostSpeed;
  if (!std::isfinite(speed) || speed < 0) fail(ErrorCode::bad_request, "{} is no speed of a host", speed);
  if (request.path_prefix().find('\n') != std::string::npos)
    fail(ErrorCode::bad_request, "SimGrid's index cannot name a folder with a line break; choose another");
  return {speed, request.path_prefix()};
}

/// A track that is not sampled reaches only from its first call to its last.
void count_lost_track_time(Exporting& exporting) {
  const Trace& trace = exporting.trace;
  const Interval window = exporting.subtrace.window;
  for (const TrackId track : exporting.subtrace.tracks) {
    exporting.count_event();
    const TrackLayout& layout = trace.layout(track);
    const auto is_between_calls = [&](Time time) {
      return layout.begin < time && time < layout.end && context_at(trace, track, time) == kIdle;
    };
    const bool sampled = trace.track(track).sampled != 0;
    if (sampled ? !has_samples_in(trace, track, window)
                : SlotCursor(trace, track, window).next() == nullptr) {
      exporting.warnings.add("track_left_out", "a track has nothing in the window, and was left out");
    } else if (!sampled && (is_between_calls(window.begin) || is_between_calls(window.end - 1))) {
      exporting.warnings.add(
          "track_shortened",
          "a track is between calls at an end of the window; that time is not in the export, "
          "so efficiencies differ");
    }
  }
}

/// Returns the format's name.
std::string_view write_format(Exporting& exporting, const pb::ExportRequest& request) {
  if (request.format() != pb::ExportRequest::FOLDED && request.format() != pb::ExportRequest::REPLAY)
    count_lost_track_time(exporting);
  switch (request.format()) {
    case pb::ExportRequest::OTF2:
      export_otf2(exporting);
      return "otf2";
    case pb::ExportRequest::CHROME:
      export_chrome(exporting);
      return "chrome";
    case pb::ExportRequest::STORE:
      export_store(exporting);
      return "store";
    case pb::ExportRequest::FOLDED:
      export_folded(exporting);
      return "folded";
    case pb::ExportRequest::REPLAY:
      export_replay(exporting, replay_options(request));
      return "replay";
    default:
      fail(ErrorCode::unsupported, "this server cannot export that format; upgrade it");
  }
}

}  // namespace

void answer(Query& query, const pb::ExportRequest& request) {
  Subtrace subtrace{window_of(request.window()), selected_tracks(query, request.selection()),
                    PlaceFilter(query.served(), request.selection())};
  std::ranges::sort(subtrace.tracks);
  // A trace may have only counters.
  if (subtrace.tracks.empty() &&
      (!subtrace.places.passes_all() || request.format() == pb::ExportRequest::REPLAY))
    fail(ErrorCode::not_found, "no track is selected, so there is nothing to export");
  const ImportOptions options = query.import_options();
  Exporting exporting(query, std::move(subtrace), options);
  exporting.finish(write_format(exporting, request));
}

}  // namespace rankscope
