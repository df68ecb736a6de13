#pragma once

#include <ranges>
#include <span>
#include <vector>

#include "server/query/fold.h"
#include "server/query/pattern.h"
#include "server/store/totals.h"

namespace rankscope {

/// Those of its process, or itself if it has none.
std::ranges::iota_view<TrackId, TrackId> sibling_tracks(const Trace& trace, TrackId track);

/// The part of a run that counts: a window and, unless `under` is all functions, only the times at which
/// a process had one of those on one of its stacks.
struct TimeScope {
  Interval window = Interval::everything();
  FunctionSet under;

  auto fields() { return std::tie(window, under); }
};

/// The same times, as sorted and disjoint intervals that are not empty.
std::vector<Interval> union_of(std::vector<Interval> intervals);

/// When, within `window`, a process (or a track that has none) is under the contexts marked in `under`.
/// The intervals are sorted and disjoint. It scans the process's steps in the window.
std::vector<Interval> intervals_under(const Trace& trace, TrackId any_of_its_tracks,
                                      std::span<const std::uint8_t> under, Interval window,
                                      const std::function<void()>& check);

/// What some tracks spent in each context within a scope, sorted by context.
std::vector<ContextTotal> totals_of(const Trace& trace, std::span<const Item> tracks, const TimeScope& scope,
                                    const Worker& worker);
/// The same, computed by all ranks.
std::vector<ContextTotal> totals_of(Executor& executor, const Trace& trace, std::vector<TrackId> tracks,
                                    const TimeScope& scope);

/// A context or a function, with what its callees spent.
struct ProfileEntry {
  std::uint32_t id = 0;
  std::uint64_t calls = 0;
  Time inclusive = 0;
  Time exclusive = 0;

  void add(const ProfileEntry& more) {
    *this = {id, calls + more.calls, checked_sum(inclusive, more.inclusive),
             checked_sum(exclusive, more.exclusive)};
  }
};

/// The contexts of `totals` and all their callers, sorted by context.
std::vector<ProfileEntry> context_profile(const CallTree& tree, std::span<const ContextTotal> totals);
/// Sorted by function. Recursion counts once in inclusive time.
std::vector<ProfileEntry> function_profile(const CallTree& tree, std::span<const ContextTotal> totals);
/// Sorts by id, and adds up those with one id.
void add_up(std::vector<ProfileEntry>& entries);

/// Whether calls can be counted on all of these tracks.
bool counts_calls(const Trace& trace, std::span<const TrackId> tracks);

}  // namespace rankscope
