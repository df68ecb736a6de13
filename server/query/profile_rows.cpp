#include "server/query/profile_rows.h"

#include <map>

#include "server/query/launches.h"

namespace rankscope {
namespace {

/// Exclusive times divide the active time between the categories. Inclusive time counts for a category while
/// a function of it is anywhere on the stack.
std::vector<ProfileEntry> category_profile(const Trace& trace, std::span<const ContextTotal> totals) {
  const CallTree& tree = trace.tree();
  std::vector<ProfileEntry> sums;
  std::vector<unsigned> on_stack{0};  // For each height, a bit for each category above it.
  for (const ProfileEntry& entry : context_profile(tree, totals)) {
    const auto own = static_cast<std::uint32_t>(trace.category(tree.function(entry.id)));
    on_stack.resize(tree.height(entry.id));
    const bool outermost = (on_stack.back() >> own & 1) == 0;
    on_stack.push_back(on_stack.back() | 1U << own);
    sums.push_back({own, entry.calls, outermost ? entry.inclusive : 0, 0});
    sums.push_back({static_cast<std::uint32_t>(tree.category(entry.id)), 0, 0, entry.exclusive});
  }
  add_up(sums);
  return sums;
}

using FunctionCost = std::pair<Time, Time>;  // Exclusive and inclusive.

/// Makes rows of what the tracks of one side spent.
class SideRows {
 public:
  SideRows(const Trace& trace, const ProfilePlan& plan, RowsOf kind, Side side)
      : trace_(trace), tree_(trace.tree()), plan_(plan), kind_(kind), side_(side) {}

  std::vector<ProfileRow> of(std::span<const ContextTotal> totals) && {
    plan_.annotations_apart ? add_apart(totals) : add_together(totals);
    if (kind_ == RowsOf::functions)
      std::erase_if(rows_, [&](const ProfileRow& row) { return !plan_.shown.contains(row.id); });
    add_up(rows_);
    return std::move(rows_);
  }

  /// Adds to the costs, by function, of the rows that are no annotations.
  void add_costs(std::span<const ContextTotal> totals, std::span<FunctionCost> costs) const {
    constexpr std::size_t kChunk = 8192;  // Times add up, so it can work within the processor's cache.
    for (std::size_t first = 0; first < totals.size(); first += kChunk) {
      const auto chunk = totals.subspan(first, std::min(kChunk, totals.size() - first));
      for (const ProfileEntry& entry : plan_.annotations_apart ? context_profile(tree_, only_work(chunk))
                                                               : context_profile(tree_, chunk)) {
        const FunctionId function = tree_.function(entry.id);
        if (!plan_.shown.contains(function) || (plan_.annotations_apart && labels(function))) continue;
        auto& [exclusive, inclusive] = costs[function];
        exclusive = checked_sum(exclusive, entry.exclusive);
        if (!tree_.recursive(entry.id)) inclusive = checked_sum(inclusive, entry.inclusive);
      }
    }
  }

 private:
  void add_together(std::span<const ContextTotal> totals) {
    for (const ProfileEntry& entry : entries_of(totals)) add(entry);
    for (const ProfileEntry& entry : entries_of(without_work(totals)))
      rows_.push_back({.id = entry.id, .annotation = entry.exclusive});
  }

  void add_apart(std::span<const ContextTotal> totals) {
    for (ProfileEntry entry : entries_of(only_work(totals))) {
      if (kind_ == RowsOf::functions && labels(entry.id)) continue;
      if (kind_ == RowsOf::contexts) entry.calls = calls_in(totals, entry.id);
      add(entry);
    }
    if (kind_ == RowsOf::functions) {
      for (const ProfileEntry& entry : entries_of(totals)) {
        if (labels(entry.id)) add(entry, true);
      }
    }
    if (kind_ != RowsOf::categories) return;
    for (const ContextTotal& total : without_work(totals))
      add({0, total.calls, total.time, total.time}, true);
  }

  void add(const ProfileEntry& entry, bool is_annotation = false) {
    rows_.push_back({.id = entry.id, .is_annotation = is_annotation});
    rows_.back().sides.at(static_cast<std::size_t>(side_)) = entry;
    rows_.back().annotation = is_annotation ? entry.exclusive : 0;
  }

  std::vector<ProfileEntry> entries_of(std::span<const ContextTotal> totals) const {
    if (kind_ == RowsOf::categories) return category_profile(trace_, totals);
    return kind_ == RowsOf::functions ? function_profile(tree_, totals) : context_profile(tree_, totals);
  }

  bool labels(FunctionId function) const { return is_label(trace_.meaning(function).role_on(side_), side_); }
  bool is_no_work(ContextId context) const { return is_label(tree_.role(context, side_), side_); }

  static std::uint64_t calls_in(std::span<const ContextTotal> totals, ContextId context) {
    const auto found = std::ranges::lower_bound(totals, context, {}, &ContextTotal::context);
    return found != totals.end() && found->context == context ? found->calls : 0;
  }

  std::vector<ContextTotal> without_work(std::span<const ContextTotal> totals) const {
    std::vector<ContextTotal> kept;
    std::ranges::copy_if(totals, std::back_inserter(kept),
                         [&](auto& one) { return is_no_work(one.context); });
    return kept;
  }

  /// A range that is as long as its one kernel may be nested in that. Its time is then the kernel's.
  std::vector<ContextTotal> only_work(std::span<const ContextTotal> totals) const {
    std::vector<ContextTotal> own;
    std::map<ContextId, Time> covered;
    for (const ContextTotal& total : totals) {
      if (is_no_work(total.context)) continue;
      ContextId worker = total.context;
      while (worker != kIdle && labels(tree_.function(worker))) worker = tree_.parent(worker);
      if (worker == total.context) own.push_back(total);
      if (worker != total.context) covered[worker] = checked_sum(covered[worker], total.time);
    }
    std::vector<ContextTotal> moved;
    moved.reserve(covered.size());
    for (const auto& [context, time] : covered) moved.push_back({context, time});
    return merge_totals(own, moved);
  }

  const Trace& trace_;
  const CallTree& tree_;
  const ProfilePlan& plan_;
  RowsOf kind_;
  Side side_;
  std::vector<ProfileRow> rows_;
};

struct LaunchedWorkPlan {
  TimeScope scope;
  std::vector<TrackId> streams;  ///< Sorted.
  bool by_track = false;

  auto fields() { return std::tie(scope, streams, by_track); }
};

struct LaunchedWork {
  std::map<std::pair<TrackId, ContextId>, ContextTotal> totals;  ///< The track is kNone unless `by_track`.

  void add(TrackId track, const ContextTotal& more) {
    ContextTotal& total = totals[{track, more.context}];
    total = {more.context, checked_sum(total.time, more.time), total.calls + more.calls};
  }
  void merge(LaunchedWork&& more) {
    for (const auto& [key, total] : more.totals) add(key.first, total);
  }
  std::vector<ContextTotal> of(TrackId track) const {
    std::vector<ContextTotal> found;
    for (auto at = totals.lower_bound({track, kIdle}); at != totals.end() && at->first.first == track; ++at)
      found.push_back(at->second);
    return found;
  }
  auto fields() { return std::tie(totals); }
};

/// What was launched under the functions, but for what is under them on its stream as well.
const Fold<LaunchedWorkPlan, LaunchedWork> kLaunchedWork("launched work", [](const Trace& trace,
                                                                             const LaunchedWorkPlan& plan,
                                                                             std::span<const Item> tables,
                                                                             LaunchedWork& sum,
                                                                             Worker& worker) {
  const Interval window = plan.scope.window;
  const std::vector<std::uint8_t> under = plan.scope.under.contexts_under(trace.tree());
  for_each_launch(
      trace, tables, {{Interval::everything(), plan.scope.under}}, worker, [&](const Launch& launch) {
        const Slot& work = launch.work;
        if (under[work.context] != 0 || !window.holds(work.time)) return;
        if (!std::ranges::binary_search(plan.streams, launch.stream)) return;
        sum.add(plan.by_track ? launch.stream : kNone, {work.context, overlap_of(work.time, window).length(),
                                                        window.contains(work.time.begin) ? 1U : 0U});
      });
});

/// None unless launches decide what counts on these streams.
std::optional<LaunchedWork> launched_work(Executor& executor, const Trace& trace,
                                          std::vector<TrackId> streams, const TimeScope& scope,
                                          bool by_track) {
  if (streams.empty() || scope.under.is_all() || !has_launches(trace)) return std::nullopt;
  std::ranges::sort(streams);
  return kLaunchedWork.run(executor, trace, {scope, std::move(streams), by_track},
                           all_below(trace.flows().size()), "following launches");
}

std::vector<ContextTotal> only_under(std::vector<ContextTotal> totals, std::span<const std::uint8_t> under) {
  std::erase_if(totals, [&](const ContextTotal& total) { return under[total.context] == 0; });
  return totals;
}

std::vector<TrackId> tracks_on(Side side, const Trace& trace, std::span<const TrackId> tracks) {
  std::vector<TrackId> kept;
  std::ranges::copy_if(tracks, std::back_inserter(kept),
                       [&](TrackId track) { return trace.track(track).side() == side; });
  return kept;
}

std::vector<ContextTotal> side_totals(Executor& executor, const Trace& trace, std::vector<TrackId> tracks,
                                      const TimeScope& scope, Side side) {
  if (tracks.empty()) return {};
  const auto launched =
      side == Side::gpu ? launched_work(executor, trace, tracks, scope, false) : std::nullopt;
  if (!launched) return totals_of(executor, trace, std::move(tracks), scope);
  return merge_totals(only_under(totals_of(executor, trace, std::move(tracks), {scope.window}),
                                 scope.under.contexts_under(trace.tree())),
                      launched->of(kNone));
}

using TotalsBySide = std::array<std::vector<ContextTotal>, 2>;
constexpr std::array kSides{Side::host, Side::gpu};

TotalsBySide totals_by_side(Executor& executor, const Trace& trace, std::span<const TrackId> tracks,
                            const TimeScope& scope) {
  TotalsBySide totals;
  const bool has_calls = counts_calls(trace, tracks);
  for (const Side side : kSides) {
    auto& own = totals.at(static_cast<std::size_t>(side));
    own = side_totals(executor, trace, tracks_on(side, trace, tracks), scope, side);
    if (!has_calls) std::erase_if(own, [](const ContextTotal& total) { return total.time == 0; });
  }
  return totals;
}

std::vector<ProfileRow> rows_of_sides(const Trace& trace, const TotalsBySide& totals, const ProfilePlan& plan,
                                      RowsOf kind) {
  std::vector<ProfileRow> rows;
  for (const Side side : kSides) {
    std::ranges::copy(SideRows(trace, plan, kind, side).of(totals.at(static_cast<std::size_t>(side))),
                      std::back_inserter(rows));
  }
  add_up(rows);
  return rows;
}

/// The first `count` by cost and then by id, or fewer if no more have any time.
std::vector<FunctionId> costliest_of(std::span<const FunctionCost> costs, std::uint64_t count) {
  const auto is_before = [&](FunctionId a, FunctionId b) {
    return std::tie(costs[b], a) < std::tie(costs[a], b);
  };
  std::vector<FunctionId> heap;  // The last on top.
  FunctionCost to_beat;
  for (FunctionId function = 0; function < costs.size(); ++function) {
    if (costs[function] <= to_beat) continue;
    heap.push_back(function);
    std::ranges::push_heap(heap, is_before);
    if (heap.size() <= count) continue;
    std::ranges::pop_heap(heap, is_before);
    to_beat = costs[heap.back()];
    heap.pop_back();
  }
  return heap;
}

struct TrackRowsPlan {
  ProfilePlan profile;
  std::optional<LaunchedWork> launched;

  auto fields() { return std::tie(profile, launched); }
};

const Fold<TrackRowsPlan, ByPlace<std::vector<ProfileRow>>> kTrackRows(
    "track profiles", [](const Trace& trace, const TrackRowsPlan& plan, std::span<const Item> tracks,
                         ByPlace<std::vector<ProfileRow>>& sum, Worker& worker) {
      const TimeScope& scope = plan.profile.scope;
      const auto under =
          plan.launched ? scope.under.contexts_under(trace.tree()) : std::vector<std::uint8_t>();
      for (const Item& track : tracks) {
        const Side side = trace.track(track.id).side();
        const std::vector<ContextTotal> totals =
            side == Side::gpu && plan.launched
                ? merge_totals(only_under(totals_of(trace, {&track, 1}, {scope.window}, worker), under),
                               plan.launched->of(track.id))
                : totals_of(trace, {&track, 1}, scope, worker);
        sum.add(track, SideRows(trace, plan.profile, RowsOf::functions, side).of(totals));
      }
    });

}  // namespace

std::vector<ProfileRow> profile_rows(Executor& executor, const Trace& trace, std::span<const TrackId> tracks,
                                     const ProfilePlan& plan, RowsOf kind) {
  return rows_of_sides(trace, totals_by_side(executor, trace, tracks, plan.scope), plan, kind);
}

std::vector<ProfileRow> costliest_functions(Executor& executor, const Trace& trace,
                                            std::span<const TrackId> tracks, const ProfilePlan& plan,
                                            std::uint64_t count) {
  TotalsBySide totals = totals_by_side(executor, trace, tracks, plan.scope);
  // Choosing passes over all functions, at a small part of what a row costs.
  constexpr std::size_t kFunctionsForARow = 32;
  const std::size_t contexts = totals[0].size() + totals[1].size();
  if (count >= contexts || contexts * kFunctionsForARow < trace.functions().size())
    return rows_of_sides(trace, totals, plan, RowsOf::functions);

  std::vector<FunctionCost> costs(trace.functions().size());
  for (const Side side : kSides)
    SideRows(trace, plan, RowsOf::functions, side)
        .add_costs(totals.at(static_cast<std::size_t>(side)), costs);
  const std::vector<FunctionId> chosen = costliest_of(costs, count);
  if (chosen.size() < count) return rows_of_sides(trace, totals, plan, RowsOf::functions);

  ProfilePlan narrowed = plan;
  narrowed.shown = FunctionSet(chosen);
  const std::vector<std::uint8_t> under = narrowed.shown.contexts_under(trace.tree());
  for (auto& own : totals) own = only_under(std::move(own), under);
  return rows_of_sides(trace, totals, narrowed, RowsOf::functions);
}

std::vector<std::vector<ProfileRow>> profile_rows_by_track(Query& query, const std::vector<TrackId>& tracks,
                                                           const ProfilePlan& plan) {
  const Trace& trace = query.trace();
  auto launched =
      launched_work(query.executor(), trace, tracks_on(Side::gpu, trace, tracks), plan.scope, true);
  return kTrackRows.run(query, {plan, std::move(launched)}, tracks).in_order(tracks.size());
}

void add_up(std::vector<ProfileRow>& rows) {
  const auto key_of = [](const ProfileRow& row) { return std::pair(row.is_annotation, row.id); };
  if (!std::ranges::is_sorted(rows, {}, key_of)) std::ranges::stable_sort(rows, {}, key_of);
  std::vector<ProfileRow> sums;
  for (const ProfileRow& row : rows) {
    if (sums.empty() || key_of(sums.back()) != key_of(row)) sums.push_back({row.id, row.is_annotation});
    ProfileRow& sum = sums.back();
    for (std::size_t side = 0; side < sum.sides.size(); ++side) sum.sides[side].add(row.sides[side]);
    sum.annotation = checked_sum(sum.annotation, row.annotation);
  }
  rows = std::move(sums);
}

}  // namespace rankscope
