#include "server/analysis/iteration_marks.h"

#include <fmt/core.h>

#include <map>

#include "proto/scope.pb.h"
#include "server/store/track_slots.h"

namespace rankscope {
namespace {

/// A track's first slots are enough to see what recurs.
constexpr std::uint64_t kSlotsToSee = 500'000;
/// An iteration function takes at least this share of the time, and its longest call at most this share of
/// that.
constexpr double kLeastShare = 0.1;
constexpr double kLongestCall = 0.75;

struct Recurrence {
  Time total = 0;
  Time longest = 0;
  std::uint32_t depth = 0;
};

FunctionId recurring_function(const Trace& trace, TrackId track) {
  const CallTree& tree = trace.tree();
  std::map<FunctionId, Recurrence> functions;
  SlotCursor slots(trace, track, Interval::everything());
  Time seen_until = trace.layout(track).begin;
  for (std::uint64_t count = 0; count < kSlotsToSee; ++count) {
    const Slot* slot = slots.next();
    if (slot == nullptr) break;
    seen_until = slot->time.begin;
    if (tree.waiting(slot->context) || tree.recursive(slot->context)) continue;
    Recurrence& seen = functions[tree.function(slot->context)];
    seen = {seen.total + slot->time.length(), std::max(seen.longest, slot->time.length()), slot->depth};
  }
  FunctionId best = kNone;
  std::pair<Time, Time> best_rank;
  for (const auto& [function, seen] : functions) {
    const std::pair<Time, Time> rank(seen.total, -Time{seen.depth});
    if (share_of(seen.longest, seen.total) > kLongestCall || rank <= best_rank) continue;
    best = function;
    best_rank = rank;
  }
  return share_of(best_rank.first, seen_until - trace.layout(track).begin) >= kLeastShare ? best : kNone;
}

}  // namespace

std::optional<FunctionSet> recognise_iterations(Query& query, TrackId track) {
  std::vector<FunctionId> steps = all_below(query.trace().functions().size());
  std::erase_if(steps, [&](FunctionId function) { return query.trace().role(function) != Role::step; });
  if (!steps.empty()) return FunctionSet(steps);
  const FunctionId function = recurring_function(query.trace(), track);
  if (function == kNone) return std::nullopt;
  return FunctionSet({&function, 1});
}

IterationCursor::IterationCursor(const Trace& trace, TrackId track, std::span<const std::uint8_t> marks,
                                 std::uint64_t first_step)
    : tree_(trace.tree()), steps_(trace.steps(track)), marks_(marks), step_(first_step) {}

bool IterationCursor::find(bool marked) {
  for (; step_ < steps_.layout().steps; ++step_) {
    if (step_ / kBlockSteps != loaded_) steps_.decode(loaded_ = step_ / kBlockSteps, block_);
    if ((marks_[block_.contexts[step_ % kBlockSteps]] != 0) == marked) return true;
  }
  return false;
}

std::optional<Iteration> IterationCursor::next() {
  if (!find(true)) return std::nullopt;
  const Time begin = block_.times[step_ % kBlockSteps];
  ContextId call = block_.contexts[step_ % kBlockSteps];
  while (marks_[tree_.parent(call)] != 0) call = tree_.parent(call);
  return Iteration{{begin, find(false) ? block_.times[step_ % kBlockSteps] : steps_.layout().end},
                   call,
                   tree_.function(call)};
}

std::vector<IterationWindow> iteration_windows(Query& query, std::span<const TrackId> tracks, Interval window,
                                               std::uint64_t limit) {
  const Trace& trace = query.trace();
  const std::vector<TrackId> firsts = first_of_each_process(trace, tracks);
  if (firsts.empty()) return {};
  const TrackId track = firsts[firsts.size() / 2];
  const std::optional<FunctionSet> functions = recognise_iterations(query, track);
  if (!functions) return {};
  const std::vector<std::uint8_t> marks = functions->contexts_under(trace.tree());
  IterationCursor cursor(trace, track, marks);
  std::vector<IterationWindow> windows;
  for (std::uint64_t number = 0; const auto iteration = cursor.next(); ++number) {
    if (!windows.empty()) windows.back().time.end = std::min(iteration->time.begin, window.end);
    if (iteration->time.begin >= window.end || windows.size() == limit) break;
    if (iteration->time.begin < window.begin) continue;
    windows.push_back(
        {number, std::string(trace.function_name(iteration->function)), overlap_of(iteration->time, window)});
  }
  return windows;
}

std::string iteration_at(Query& query, TrackId track, Time time) {
  const Trace& trace = query.trace();
  const std::optional<FunctionSet> functions = recognise_iterations(query, track);
  if (!functions) return {};
  const std::vector<std::uint8_t> marks = functions->contexts_under(trace.tree());
  IterationCursor cursor(trace, track, marks);
  for (std::uint64_t number = 0; const auto iteration = cursor.next(); ++number) {
    if (iteration->time.begin > time) break;
    if (!iteration->time.contains(time)) continue;
    const std::string_view name = trace.function_name(iteration->function);
    if (trace.role(iteration->function) == Role::step) return std::string(name);
    // Numbers would mislead for samples, which join successive calls, and for what is only a part of each
    // step.
    const bool is_whole = trace.tree().communicates(iteration->context) || !trace.tree().communicates(kIdle);
    return is_whole && trace.track(track).sampled == 0 ? fmt::format("iteration {} of `{}`", number, name)
                                                       : "";
  }
  return {};
}

}  // namespace rankscope
