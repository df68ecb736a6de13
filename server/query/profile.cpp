#include <numeric>

#include "common/error.h"
#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/profile_rows.h"
#include "server/query/subject.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

constexpr std::size_t kProfilePageTracks = 4096;

template <class Request>
ProfilePlan profile_plan(Query& query, const Request& request, bool annotations_apart) {
  const FunctionSet under =
      request.under().text().empty() ? FunctionSet() : matching_functions(query, request.under());
  return {{window_of(request.window()), under},
          FunctionSet(query.trace(), request.function(), query.executor()),
          annotations_apart};
}

class ProfileAnswer {
 public:
  ProfileAnswer(Query& query, const pb::ProfileRequest& request)
      : query_(query),
        trace_(query.trace()),
        limit_(limit_of(request)),
        plan_(profile_plan(query, request, request.annotations_apart())),
        tracks_(selected_tracks(query, request.selection())),
        has_calls_(counts_calls(trace_, tracks_)) {}

  void by_function() {
    TableWriter table(query_, tables::kProfile, limit_);
    write_functions(table, costliest_functions(query_.executor(), trace_, tracks_, plan_, limit_), [] {});
    table.finish();
  }

  void by_track_or_process(bool by_process) {
    if (by_process) std::ranges::sort(tracks_);
    TableWriter table(query_, by_process ? tables::kProfileByProcess : tables::kProfileByTrack, limit_);
    std::uint32_t group = kNone;
    std::vector<ProfileRow> rows;
    const auto write_group = [&] {
      add_up(rows);
      write_functions(table, std::exchange(rows, {}), [&] { table.cells(id_or_null(group)); });
    };
    for_each_page(query_, tracks_, kProfilePageTracks, "profiling", [&](const std::vector<TrackId>& page) {
      const auto profiles = profile_rows_by_track(query_, page, plan_);
      for (std::size_t i = 0; i < page.size(); ++i) {
        const std::uint32_t own_group = by_process ? trace_.track(page[i]).process : page[i];
        if (own_group != group) write_group();
        group = own_group;
        rows.insert(rows.end(), profiles[i].begin(), profiles[i].end());
      }
      return !table.full();
    });
    write_group();
    table.finish();
  }

  void as_tree() {
    const CallTree& tree = trace_.tree();
    std::vector<ProfileRow> rows = rows_of(RowsOf::contexts);
    const auto parent_of = [&](const ProfileRow& row) { return tree.parent(row.id); };
    std::ranges::sort(rows, {}, [&](const ProfileRow& row) {
      return std::tuple(parent_of(row), -row.whole().inclusive, row.id);
    });
    const auto children_of = [&](ContextId context) {
      return std::span<const ProfileRow>(std::ranges::equal_range(rows, context, {}, parent_of));
    };

    TableWriter table(query_, tables::kProfileTree, limit_);
    for (std::vector pending{children_of(kIdle)}; !pending.empty() && !table.full();) {
      if (pending.back().empty()) {
        pending.pop_back();
        continue;
      }
      const ProfileRow& row = pending.back().front();
      pending.back() = pending.back().subspan(1);
      pending.push_back(children_of(row.id));
      if (!plan_.shown.contains(tree.function(row.id))) continue;
      table.cells(tree.height(row.id) - 1);
      write_function(table, tree.function(row.id), row);
      table.cells(row.id, id_or_null(parent_of(row) == kIdle ? kNone : parent_of(row)));
      end_with_parts(table, row);
    }
    table.finish();
  }

  void by_category() {
    std::vector<ProfileRow> rows = rows_of(RowsOf::categories);
    sort_by_cost(rows);
    TableWriter table(query_, tables::kProfileByCategory, limit_);
    for (const ProfileRow& row : rows) {
      table.cells(category_of(row, static_cast<Category>(row.id)));
      write_times(table, row.whole());
      end_with_parts(table, row);
    }
    table.finish();
  }

 private:
  std::vector<ProfileRow> rows_of(RowsOf kind) const {
    return profile_rows(query_.executor(), trace_, tracks_, plan_, kind);
  }

  static void sort_by_cost(std::vector<ProfileRow>& rows) {
    std::ranges::sort(rows, {}, [](const ProfileRow& row) {
      const ProfileEntry whole = row.whole();
      return std::tuple(row.is_annotation, -whole.exclusive, -whole.inclusive, row.id);
    });
  }
  static std::string_view category_of(const ProfileRow& row, Category own) {
    return row.is_annotation ? kAnnotationCategory : category_name(own);
  }

  void write_times(TableWriter& table, const ProfileEntry& entry) const {
    table.cells(only_if(has_calls_, entry.calls), entry.inclusive, entry.exclusive);
  }
  void write_function(TableWriter& table, FunctionId function, const ProfileRow& row) const {
    table.cells(trace_.function_name(function));
    write_times(table, row.whole());
    table.cells(category_of(row, trace_.category(function)), function);
  }
  bool end_with_parts(TableWriter& table, const ProfileRow& row) const {
    for (const ProfileEntry& side : row.sides) write_times(table, side);
    return table.row(row.annotation);
  }
  void write_functions(TableWriter& table, std::vector<ProfileRow> rows,
                       const std::function<void()>& begin_row) const {
    sort_by_cost(rows);
    for (const ProfileRow& row : rows) {
      if (!has_calls_ && row.whole().inclusive == 0) continue;
      begin_row();
      write_function(table, row.id, row);
      if (!end_with_parts(table, row)) return;
    }
  }

  Query& query_;
  const Trace& trace_;
  std::uint64_t limit_;
  ProfilePlan plan_;
  std::vector<TrackId> tracks_;
  bool has_calls_;
};

/// The time of one process, or of one track.
struct SpreadEntry {
  ProcessId process = kNone;
  TrackId track = kNone;
  Time time = 0;
};

std::vector<SpreadEntry> spread_entries(Query& query, const pb::SpreadRequest& request) {
  const Trace& trace = query.trace();
  const ProfilePlan plan = profile_plan(query, request, false);
  const bool by_process = trace.manifest().processes > 1;
  std::vector<TrackId> tracks = selected_tracks(query, request.selection());
  std::ranges::sort(tracks);
  std::vector<SpreadEntry> entries;
  for_each_page(query, tracks, kProfilePageTracks, "profiling", [&](const std::vector<TrackId>& page) {
    const auto profiles = profile_rows_by_track(query, page, plan);
    for (std::size_t i = 0; i < page.size(); ++i) {
      Time time = 0;
      for (const ProfileRow& row : profiles[i])
        time = checked_sum(time, request.inclusive() ? row.whole().inclusive : row.whole().exclusive);
      const ProcessId process = by_process ? trace.track(page[i]).process : kNone;
      if (process == kNone) {
        if (!by_process || time > 0) entries.push_back({kNone, page[i], time});
        continue;
      }
      if (entries.empty() || entries.back().process != process) entries.push_back({process});
      entries.back().time = checked_sum(entries.back().time, time);
    }
    return true;
  });
  return entries;
}

std::optional<Time> median_time(std::vector<SpreadEntry> entries) {
  if (entries.empty()) return std::nullopt;
  std::ranges::sort(entries, {}, &SpreadEntry::time);
  return std::midpoint(entries[(entries.size() - 1) / 2].time, entries[entries.size() / 2].time);
}

}  // namespace

void answer(Query& query, const pb::SpreadRequest& request) {
  const std::vector<SpreadEntry> entries = spread_entries(query, request);
  TableWriter record(query, tables::spread::kRecord);
  record.row(entries.size(), median_time(entries));
  record.finish();

  TableWriter table(query, tables::spread::kBins);
  const std::size_t bins =
      request.bins() == 0 ? entries.size() : std::min<std::size_t>(request.bins(), entries.size());
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const std::size_t first = bin * entries.size() / bins;
    const auto members = std::span(entries).subspan(first, (bin + 1) * entries.size() / bins - first);
    const SpreadEntry& least = *std::ranges::min_element(members, {}, &SpreadEntry::time);
    const SpreadEntry& most = *std::ranges::max_element(members, {}, &SpreadEntry::time);
    for (const SpreadEntry& entry : {members.front(), members.back(), least, most})
      table.cells(id_or_null(entry.process), id_or_null(entry.track));
    table.row(least.time, most.time);
  }
  table.finish();
}

void answer(Query& query, const pb::ProfileRequest& request) {
  ProfileAnswer profile(query, request);
  switch (request.grouping()) {
    case pb::ProfileRequest::FUNCTION:
      return profile.by_function();
    case pb::ProfileRequest::TRACK:
    case pb::ProfileRequest::PROCESS:
      return profile.by_track_or_process(request.grouping() == pb::ProfileRequest::PROCESS);
    case pb::ProfileRequest::TREE:
      return profile.as_tree();
    case pb::ProfileRequest::CATEGORY:
      return profile.by_category();
    default:
      fail(ErrorCode::unsupported, "this server does not know that grouping of a profile; upgrade it");
  }
}

}  // namespace rankscope
