#include "server/query/scoped_totals.h"

#include "server/store/track_totals.h"

namespace rankscope {
namespace {

/// A track's own stack decides exactly, zero-length slots included. What it does outside such calls
/// counts while another track of its process is in one.
std::vector<ContextTotal> totals_under(const Trace& trace, std::span<const Item> tracks,
                                       const TimeScope& scope, TotalsAccumulator& accumulator,
                                       const Worker& worker) {
  const std::vector<std::uint8_t> under = scope.under.contexts_under(trace.tree());
  const auto check = [&] { worker.check(); };
  for (const Item track : tracks) add_track_totals(trace, track.id, scope.window, accumulator, check);
  std::vector<ContextTotal> own = accumulator.take();
  std::erase_if(own, [&](const ContextTotal& total) { return under[total.context] == 0; });

  TrackId known_for = kNone;
  std::vector<Interval> intervals;
  for (const Item track : tracks) {
    const auto siblings = sibling_tracks(trace, track.id);
    if (siblings.size() == 1) continue;
    if (std::exchange(known_for, siblings.front()) != siblings.front())
      intervals = intervals_under(trace, track.id, under, scope.window, check);
    for (const Interval interval : intervals) add_track_totals(trace, track.id, interval, accumulator, check);
  }
  std::vector<ContextTotal> alongside = accumulator.take();
  std::erase_if(alongside, [&](const ContextTotal& total) { return under[total.context] != 0; });
  return merge_totals(own, alongside);
}

/// Lists are merged when they are about as long as each other, so that many short ones cost O(n log n).
struct TotalsSum {
  std::vector<std::vector<ContextTotal>> lists;
  /// Once the lists have a good part of all contexts, a sum for each is cheaper than merging. Not sent.
  std::unique_ptr<TotalsAccumulator> dense;

  void add(std::vector<ContextTotal> totals) {
    for (; !lists.empty() && lists.back().size() <= 2 * totals.size(); lists.pop_back())
      totals = merge_totals(lists.back(), totals);
    lists.push_back(std::move(totals));
  }
  void merge(TotalsSum&& more) {
    more.settle();
    for (auto& list : more.lists) add(std::move(list));
  }
  void settle() {
    if (!dense) return;
    for (const auto& list : std::exchange(lists, {})) {
      for (const ContextTotal& total : list) dense->add(total);
    }
    lists.push_back(std::exchange(dense, nullptr)->take());
  }
  auto fields() {
    settle();
    return std::tie(lists);
  }
};

void add_totals(const Trace& trace, const TimeScope& scope, std::span<const Item> tracks, TotalsSum& sum,
                Worker& worker) {
  constexpr std::size_t kGoodPart = 32;
  if (!sum.dense && scope.under.is_all() && !sum.lists.empty() &&
      sum.lists.front().size() * kGoodPart > trace.tree().size()) {
    sum.dense = std::make_unique<TotalsAccumulator>(trace.tree().size());
  }
  if (!sum.dense) return sum.add(totals_of(trace, tracks, scope, worker));
  const std::function<void()> check = [&] { worker.check(); };
  for (const Item track : tracks) add_track_totals(trace, track.id, scope.window, *sum.dense, check);
}

const Fold<TimeScope, TotalsSum> kTotals("totals", add_totals);

}  // namespace

std::ranges::iota_view<TrackId, TrackId> sibling_tracks(const Trace& trace, TrackId track) {
  const ProcessRecord* process = trace.find_process(trace.track(track).process);
  if (process == nullptr) return {track, track + 1};
  const std::uint64_t end = std::uint64_t{process->first_track} + process->track_count;
  if (track < process->first_track || track >= end || end > trace.track_count()) inconsistent_store();
  return {process->first_track, static_cast<TrackId>(end)};
}

std::vector<Interval> intervals_under(const Trace& trace, TrackId any_of_its_tracks,
                                      std::span<const std::uint8_t> under, Interval window,
                                      const std::function<void()>& check) {
  std::vector<Interval> intervals;
  for (const TrackId track : sibling_tracks(trace, any_of_its_tracks)) {
    const StepSource steps = trace.steps(track);
    StepCursor cursor(steps);
    cursor.seek(window.begin);
    bool inside = under[cursor.context()] != 0;
    if (inside) intervals.push_back(window);
    cursor.advance_to(window.end, [&](Time time, ContextId context) {
      if ((under[context] != 0) == inside) return;
      check();
      inside = !inside;
      if (inside) return intervals.push_back({time, window.end});
      intervals.back().end = time;
    });
  }
  return union_of(std::move(intervals));
}

std::vector<Interval> union_of(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  std::vector<Interval> joined;
  for (const Interval interval : intervals) {
    if (interval.length() == 0) continue;
    if (joined.empty() || interval.begin > joined.back().end) joined.push_back(interval);
    joined.back().end = std::max(joined.back().end, interval.end);
  }
  return joined;
}

std::vector<ContextTotal> totals_of(const Trace& trace, std::span<const Item> tracks, const TimeScope& scope,
                                    const Worker& worker) {
  auto& accumulator = thread_scratch<TotalsAccumulator>(trace, trace.tree().size());
  accumulator.take();  // Not empty if its last use was cancelled.
  if (!scope.under.is_all()) return totals_under(trace, tracks, scope, accumulator, worker);
  const std::function<void()> check = [&] { worker.check(); };
  for (const Item track : tracks) add_track_totals(trace, track.id, scope.window, accumulator, check);
  return accumulator.take();
}

std::vector<ContextTotal> totals_of(Executor& executor, const Trace& trace, std::vector<TrackId> tracks,
                                    const TimeScope& scope) {
  std::vector<ContextTotal> totals;
  for (auto& list : kTotals.run(executor, trace, scope, std::move(tracks), "profiling").lists)
    totals = totals.empty() ? std::move(list) : merge_totals(totals, list);
  return totals;
}

std::vector<ProfileEntry> context_profile(const CallTree& tree, std::span<const ContextTotal> totals) {
  std::vector<ProfileEntry> entries;
  std::vector<std::size_t> path;  // Places in `entries` of the latest context and its callers.
  const auto leave_to = [&](ContextId context) {
    while (!path.empty() && !tree.encloses(entries[path.back()].id, context)) {
      const Time inclusive = entries[path.back()].inclusive;
      path.pop_back();
      if (!path.empty()) entries[path.back()].add({.inclusive = inclusive});
    }
  };
  for (const ContextTotal& total : totals) {
    leave_to(total.context);
    const std::size_t first = entries.size();
    while (path.size() < tree.height(total.context)) {
      path.push_back(entries.size());
      entries.emplace_back();
    }
    ContextId context = total.context;
    for (std::size_t place = entries.size(); place > first; context = tree.parent(context))
      entries[--place].id = context;
    entries.back().add({0, total.calls, total.time, total.time});
  }
  leave_to(kIdle);
  return entries;
}

std::vector<ProfileEntry> function_profile(const CallTree& tree, std::span<const ContextTotal> totals) {
  std::vector<ProfileEntry> entries = context_profile(tree, totals);
  for (ProfileEntry& entry : entries) {
    if (tree.recursive(entry.id)) entry.inclusive = 0;
    entry.id = tree.function(entry.id);
  }
  add_up(entries);
  return entries;
}

void add_up(std::vector<ProfileEntry>& entries) {
  std::ranges::sort(entries, {}, &ProfileEntry::id);
  std::vector<ProfileEntry> sums;
  for (const ProfileEntry& entry : entries) {
    if (sums.empty() || sums.back().id != entry.id) sums.push_back({entry.id});
    sums.back().add(entry);
  }
  entries = std::move(sums);
}

bool counts_calls(const Trace& trace, std::span<const TrackId> tracks) {
  return !trace.manifest().sampled ||
         std::ranges::none_of(tracks, [&](TrackId track) { return trace.track(track).sampled != 0; });
}

}  // namespace rankscope
