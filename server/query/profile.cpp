#include <array>
#include <numeric>

#include "common/error.h"
#include "proto/queries.pb.h"
#include "server/model/roles.h"
#include "server/query/answers.h"
#include "server/query/scoped_totals.h"
#include "server/query/selection.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

constexpr std::size_t kProfilePageTracks = 4096;

struct ProfileArgument {
  TimeScope scope;
  FunctionSet shown;

  auto fields() { return std::tie(scope, shown); }
};

template <class Request>
ProfileArgument profile_argument(Query& query, const Request& request) {
  const Trace& trace = query.trace();
  ProfileArgument argument{
      {window_of(request.window()), FunctionSet(trace, request.under(), query.executor())},
      FunctionSet(trace, request.function(), query.executor())};
  if (argument.scope.under.is_empty()) {
    fail(ErrorCode::bad_request, "no function matches \"{}\"; `rankscope search` finds names",
         request.under().text());
  }
  return argument;
}

std::vector<ProfileEntry> shown_functions(const CallTree& tree, std::span<const ContextTotal> totals,
                                          const FunctionSet& shown) {
  std::vector<ProfileEntry> entries = function_profile(tree, totals);
  std::erase_if(entries, [&](const ProfileEntry& entry) { return !shown.contains(entry.id); });
  return entries;
}

using TrackProfiles = ByPlace<std::vector<ProfileEntry>>;

const Fold<ProfileArgument, TrackProfiles> kTrackProfiles(
    "track profiles", [](const Trace& trace, const ProfileArgument& argument, std::span<const Item> tracks,
                         TrackProfiles& sum, Worker& worker) {
      for (const Item& track : tracks) {
        sum.add(track, shown_functions(trace.tree(), totals_of(trace, {&track, 1}, argument.scope, worker),
                                       argument.shown));
      }
    });

class ProfileAnswer {
 public:
  ProfileAnswer(Query& query, const pb::ProfileRequest& request)
      : query_(query),
        trace_(query.trace()),
        limit_(limit_of(request)),
        argument_(profile_argument(query, request)),
        tracks_(selected_tracks(query, request.selection())),
        has_calls_(counts_calls(trace_, tracks_)) {}

  void by_function() {
    TableWriter table(query_, tables::kProfile, limit_);
    write_functions(table, shown_functions(trace_.tree(), totals(), argument_.shown), [] {});
    table.finish();
  }

  void by_track_or_process(bool by_process) {
    if (by_process) std::ranges::sort(tracks_);
    TableWriter table(query_, by_process ? tables::kProfileByProcess : tables::kProfileByTrack, limit_);
    std::uint32_t group = kNone;
    std::vector<ProfileEntry> entries;
    const auto write_group = [&] {
      add_up(entries);
      write_functions(table, std::exchange(entries, {}), [&] { table.cells(id_or_null(group)); });
    };
    for_each_page(query_, tracks_, kProfilePageTracks, "profiling", [&](const std::vector<TrackId>& page) {
      const auto profiles = kTrackProfiles.run(query_, argument_, page).in_order(page.size());
      for (std::size_t i = 0; i < page.size(); ++i) {
        const std::uint32_t own_group = by_process ? trace_.track(page[i]).process : page[i];
        if (own_group != group) write_group();
        group = own_group;
        entries.insert(entries.end(), profiles[i].begin(), profiles[i].end());
      }
      return !table.full();
    });
    write_group();
    table.finish();
  }

  void as_tree() {
    const CallTree& tree = trace_.tree();
    std::vector<ProfileEntry> entries = context_profile(tree, totals());
    const auto parent_of = [&](const ProfileEntry& entry) { return tree.parent(entry.id); };
    std::ranges::sort(entries, {}, [&](const ProfileEntry& entry) {
      return std::tuple(parent_of(entry), -entry.inclusive, entry.id);
    });
    const auto children_of = [&](ContextId context) {
      return std::span<const ProfileEntry>(std::ranges::equal_range(entries, context, {}, parent_of));
    };

    TableWriter table(query_, tables::kProfileTree, limit_);
    for (std::vector pending{children_of(kIdle)}; !pending.empty() && !table.full();) {
      if (pending.back().empty()) {
        pending.pop_back();
        continue;
      }
      const ProfileEntry& entry = pending.back().front();
      pending.back() = pending.back().subspan(1);
      pending.push_back(children_of(entry.id));
      if (!argument_.shown.contains(tree.function(entry.id))) continue;
      table.cells(tree.height(entry.id) - 1);
      write_function(table, tree.function(entry.id), entry);
      table.row(entry.id, id_or_null(parent_of(entry) == kIdle ? kNone : parent_of(entry)));
    }
    table.finish();
  }

  /// Exclusive times divide the active time between the categories. Inclusive time counts for a category
  /// while a function of it is anywhere on the stack.
  void by_category() {
    const CallTree& tree = trace_.tree();
    std::vector<ProfileEntry> sums;
    std::vector<unsigned> on_stack{0};  // For each height, a bit for each category above it.
    for (const ProfileEntry& entry : context_profile(tree, totals())) {
      const auto own = static_cast<std::uint32_t>(trace_.category(tree.function(entry.id)));
      on_stack.resize(tree.height(entry.id));
      const bool outermost = (on_stack.back() >> own & 1) == 0;
      on_stack.push_back(on_stack.back() | 1U << own);
      sums.push_back({own, entry.calls, outermost ? entry.inclusive : 0, 0});
      sums.push_back({static_cast<std::uint32_t>(tree.category(entry.id)), 0, 0, entry.exclusive});
    }
    add_up(sums);
    sort_by_cost(sums);
    TableWriter table(query_, tables::kProfileByCategory, limit_);
    for (const ProfileEntry& sum : sums)
      table.row(category_name(static_cast<Category>(sum.id)), calls_of(sum), sum.inclusive, sum.exclusive);
    table.finish();
  }

 private:
  std::vector<ContextTotal> totals() const {
    std::vector<ContextTotal> totals = totals_of(query_.executor(), trace_, tracks_, argument_.scope);
    if (!has_calls_) std::erase_if(totals, [](const ContextTotal& total) { return total.time == 0; });
    return totals;
  }
  std::optional<std::uint64_t> calls_of(const ProfileEntry& entry) const {
    return has_calls_ ? std::optional(entry.calls) : std::nullopt;
  }

  static void sort_by_cost(std::vector<ProfileEntry>& entries) {
    std::ranges::sort(entries, {}, [](const ProfileEntry& entry) {
      return std::tuple(-entry.exclusive, -entry.inclusive, entry.id);
    });
  }
  void write_function(TableWriter& table, FunctionId function, const ProfileEntry& entry) const {
    table.cells(trace_.function_name(function), calls_of(entry), entry.inclusive, entry.exclusive,
                category_name(trace_.category(function)), function);
  }
  void write_functions(TableWriter& table, std::vector<ProfileEntry> entries,
                       const std::function<void()>& begin_row) const {
    sort_by_cost(entries);
    for (const ProfileEntry& entry : entries) {
      if (!has_calls_ && entry.inclusive == 0) continue;
      begin_row();
      write_function(table, entry.id, entry);
      if (!table.end_row()) return;
    }
  }

  Query& query_;
  const Trace& trace_;
  std::uint64_t limit_;
  ProfileArgument argument_;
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
  const ProfileArgument argument = profile_argument(query, request);
  const bool by_process = trace.manifest().processes > 1;
  std::vector<TrackId> tracks = selected_tracks(query, request.selection());
  std::ranges::sort(tracks);
  std::vector<SpreadEntry> entries;
  for_each_page(query, tracks, kProfilePageTracks, "profiling", [&](const std::vector<TrackId>& page) {
    const auto profiles = kTrackProfiles.run(query, argument, page).in_order(page.size());
    for (std::size_t i = 0; i < page.size(); ++i) {
      Time time = 0;
      for (const ProfileEntry& function : profiles[i])
        time = checked_sum(time, request.inclusive() ? function.inclusive : function.exclusive);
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
