#include <map>

#include "proto/analysis.pb.h"
#include "server/analysis/answers.h"
#include "server/analysis/path_walk.h"
#include "server/model/roles.h"
#include "server/query/columns.h"
#include "server/query/table_writer.h"
#include "server/query/track_reader.h"

namespace rankscope {
namespace {

struct PathPiece {
  TrackId track = kNone;
  Interval time;
};

/// The path as a line of bounded size. It takes pieces latest first.
class PathLine {
 public:
  PathLine(Interval window, std::uint32_t columns) : columns_(window, columns), column_(columns - 1) {}

  void add(PathPiece piece) {
    if (is_exact()) exact_.push_back(piece);
    while (piece.time.length() > 0) {
      if (const std::uint32_t column = columns_.at(piece.time.end - 1); column != column_)
        close_column(column);
      const Time begin =
          std::max(piece.time.begin, column_ == 0 ? piece.time.begin : columns_.end_of(column_ - 1));
      held_[piece.track] += piece.time.end - begin;
      open_ = {begin, held_.size() == 1 && open_.length() == 0 ? piece.time.end : open_.end};
      piece.time.end = begin;
    }
  }

  bool is_exact() const { return exact_.size() <= columns_.count(); }

  /// Earliest first.
  std::vector<PathPiece> finish() {
    close_column(0);
    const std::vector<PathPiece>& pieces = is_exact() ? exact_ : coarse_;
    return {pieces.rbegin(), pieces.rend()};
  }

 private:
  void close_column(std::uint32_t next) {
    column_ = next;
    if (held_.empty()) return;
    const TrackId track =
        std::ranges::max_element(held_, {}, [](const auto& entry) { return entry.second; })->first;
    if (coarse_.empty() || coarse_.back().track != track) coarse_.push_back({track, open_});
    coarse_.back().time.begin = open_.begin;
    held_.clear();
    open_ = {};
  }

  Columns columns_;
  std::vector<PathPiece> exact_;
  std::vector<PathPiece> coarse_;
  std::uint32_t column_;
  Interval open_;                 ///< What the path has covered of that column,
  std::map<TrackId, Time> held_;  ///< and on which tracks.
};

struct PathSummary {
  Interval time;
  std::uint64_t pieces = 0;
  std::vector<ContextTotal> contexts;
  std::map<ProcessId, Time> processes;
};

PathSummary follow_path(Query& query, const Question& question, std::span<const TrackId> mains,
                        PathLine* line) {
  const Trace& trace = query.trace();
  PathSummary path{{question.window().end, question.window().end}};
  Inquiry inquiry(trace, question, [&] { query.executor().check(); });
  TotalsAccumulator totals(trace.tree().size());
  PathPiece piece;
  const auto end_piece = [&] {
    if (piece.track == kNone) return;
    path.time = {piece.time.begin, path.pieces++ == 0 ? piece.time.end : path.time.end};
    path.processes[trace.track(piece.track).process] += piece.time.length();
    if (line != nullptr) line->add(piece);
  };
  walk_critical_path(inquiry, mains, [&](TrackId track, Stretch stretch) {
    if (track != piece.track) {
      end_piece();
      piece = {track, stretch.time};
    }
    piece.time.begin = stretch.time.begin;
    totals.add({stretch.context, stretch.time.length(), 0});
  });
  end_piece();
  path.contexts = totals.take();
  return path;
}

/// Exclusive times, with what is missing to `length` under kNone.
std::map<FunctionId, Time> times_by_function(const CallTree& tree, std::span<const ContextTotal> times,
                                             Time length) {
  std::map<FunctionId, Time> functions{{kNone, length}};
  for (const ContextTotal& total : times) {
    functions[tree.function(total.context)] += total.time;
    functions[kNone] -= total.time;
  }
  std::erase_if(functions, [](const auto& entry) { return entry.second == 0; });
  return functions;
}

std::vector<std::pair<std::uint32_t, Time>> longest_first(const std::map<std::uint32_t, Time>& times) {
  std::vector<std::pair<std::uint32_t, Time>> sorted(times.begin(), times.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  return sorted;
}

void write_path_functions(Query& query, const PathSummary& path, const std::vector<TrackId>& tracks,
                          std::vector<TrackId> streams, std::uint64_t limit) {
  const Trace& trace = query.trace();
  Time lived = 0;
  for (const TrackId track : tracks) lived = checked_sum(lived, life_in(trace, track, path.time).length());
  auto of_all =
      times_by_function(trace.tree(), totals_of(query.executor(), trace, tracks, {path.time}), lived);
  std::erase_if(streams, [&](TrackId track) {
    return trace.track(track).side() != Side::gpu || std::ranges::binary_search(tracks, track);
  });
  for (const ContextTotal& total : totals_of(query.executor(), trace, std::move(streams), {path.time})) {
    if (is_gpu_work(trace.tree().role(total.context, Side::gpu)))
      of_all[trace.tree().function(total.context)] += total.time;
  }
  TableWriter table(query, tables::critical_path::kFunctions, limit);
  for (const auto& [function, time] :
       longest_first(times_by_function(trace.tree(), path.contexts, path.time.length()))) {
    const Time mean = of_all[function] / static_cast<Time>(tracks.size());
    table.row(function_or_null(trace, function), time, share_of(time, path.time.length()), mean,
              std::max<Time>(time - mean, 0),
              text_or_null(function == kNone ? "" : category_name(trace.category(function))),
              id_or_null(function));
  }
  table.finish();
}

void write_path_processes(Query& query, const PathSummary& path, std::uint64_t limit) {
  TableWriter table(query, tables::critical_path::kProcesses, limit);
  for (const auto& [process, time] : longest_first(path.processes))
    table.row(id_or_null(process), time, share_of(time, path.time.length()));
  table.finish();
}

void write_path_line(Query& query, std::span<const PathPiece> pieces) {
  TableWriter table(query, tables::critical_path::kLine);
  for (const auto& [track, time] : pieces)
    table.row(track, id_or_null(query.trace().track(track).process), time.begin, time.end);
  table.finish();
}

}  // namespace

void answer(Query& query, const pb::CriticalPathRequest& request) {
  const Trace& trace = query.trace();
  const std::vector<TrackId> tracks = executing_tracks(query, request.selection());
  const std::vector<TrackId> mains = first_of_each_process(trace, tracks);
  const Question question = pose_question(query, request.window(), request.selection(), tracks);
  std::optional<PathLine> line;
  if (request.columns() > 0) line.emplace(question.window(), request.columns());
  const PathSummary path = follow_path(query, question, mains, line ? &*line : nullptr);
  TableWriter record(query, tables::critical_path::kRecord);
  record.row(path.time.begin, path.time.end, path.time.length(), std::max<std::uint64_t>(path.pieces, 1) - 1,
             !line || line->is_exact());
  record.finish();
  write_path_functions(query, path, mains, tracks, limit_of(request));
  write_path_processes(query, path, limit_of(request));
  if (line) write_path_line(query, line->finish());
}

}  // namespace rankscope
