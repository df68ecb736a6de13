#include "server/analysis/iteration_marks.h"

#include <fmt/core.h>

#include <map>

#include "server/clocks/process_clocks.h"
#include "server/store/track_slots.h"

namespace rankscope {
namespace {

/// A track's first slots are enough to see what recurs.
constexpr std::uint64_t kSlotsToSee = 500'000;
/// An iteration function takes at least this share of the time, and its longest call at most this share of
/// that.
constexpr double kLeastShare = 0.1;
constexpr double kLongestCall = 0.75;

/// A function that is called this often in each period of the communication is only a part of a step.
constexpr double kCallsOfFiller = 1.5;

struct Recurrence {
  Time total = 0;
  Time longest = 0;
  std::uint32_t depth = 0;
  std::uint64_t calls = 0;
};

struct RecurringFunction {
  FunctionId function = kNone;
  /// If it is the only work that recurs, and holds no call that waits, like SimGrid's `computing`: how
  /// many of its calls there are for each of those.
  double fills = 0;
};

RecurringFunction recurring_function(const Trace& trace, TrackId track) {
  const CallTree& tree = trace.tree();
  std::map<FunctionId, Recurrence> functions;
  SlotCursor slots(trace, track, Interval::everything());
  Time seen_until = trace.layout(track).begin;
  std::map<FunctionId, std::uint64_t> waits_by_caller;
  std::uint64_t waits = 0;
  for (std::uint64_t count = 0; count < kSlotsToSee; ++count) {
    const Slot* slot = slots.next();
    if (slot == nullptr) break;
    seen_until = slot->time.begin;
    if (const ContextId caller = tree.parent(slot->context);
        tree.waiting(slot->context) && !tree.waiting(caller)) {
      ++waits;
      ++waits_by_caller[tree.function(caller)];
    }
    if (tree.waiting(slot->context) || tree.recursive(slot->context)) continue;
    Recurrence& seen = functions[tree.function(slot->context)];
    seen = {seen.total + slot->time.length(), std::max(seen.longest, slot->time.length()), slot->depth,
            seen.calls + 1};
  }
  FunctionId best = kNone;
  std::pair<Time, Time> best_rank;
  std::size_t recurring = 0;
  for (const auto& [function, seen] : functions) {
    recurring += seen.calls > 1 && trace.role(function) == Role::work ? 1 : 0;
    const std::pair<Time, Time> rank(seen.total, -Time{seen.depth});
    if (share_of(seen.longest, seen.total) > kLongestCall || rank <= best_rank) continue;
    best = function;
    best_rank = rank;
  }
  if (best == kNone || share_of(best_rank.first, seen_until - trace.layout(track).begin) < kLeastShare)
    return {};
  const bool is_filler = recurring == 1 && !waits_by_caller.contains(best);
  return {best, is_filler ? share_of(functions[best].calls, waits) : 0};
}

/// The bounds of a period's steps by the clock of a track.
class PeriodBounds {
 public:
  PeriodBounds(Query& query, const CallPeriod& period, TrackId track)
      : period_(period), clocks_(process_clocks(query)), process_(query.trace().track(track).process) {}

  Interval step(std::uint64_t number) const {
    return {converted(period_.bounds[number]), converted(period_.bounds[number + 1])};
  }
  /// How many lie before `time`.
  std::uint64_t before(Time time) const {
    return std::ranges::partition_point(period_.bounds, [&](Time bound) { return converted(bound) < time; }) -
           period_.bounds.begin();
  }

 private:
  Time converted(Time bound) const { return clocks_.convert(period_.process, process_, bound); }

  const CallPeriod& period_;
  ProcessClocks clocks_;
  ProcessId process_;
};

}  // namespace

IterationMarks recognise_iterations(Query& query, TrackId track) {
  std::vector<FunctionId> steps = all_below(query.trace().functions().size());
  std::erase_if(steps, [&](FunctionId function) { return query.trace().role(function) != Role::step; });
  if (!steps.empty()) return {FunctionSet(steps)};
  const RecurringFunction recurring = recurring_function(query.trace(), track);
  if (recurring.function == kNone) return {.period = call_period(query)};
  const auto period = recurring.fills > 0 ? call_period(query) : nullptr;
  if (period && recurring.fills * period->calls >= kCallsOfFiller) return {.period = period};
  return {FunctionSet({&recurring.function, 1})};
}

IterationCursor::IterationCursor(const Trace& trace, TrackId track, std::span<const std::uint8_t> marks,
                                 std::uint32_t between_calls, std::uint64_t first_step)
    : tree_(trace.tree()),
      steps_(trace.steps(track)),
      marks_(marks),
      between_calls_(between_calls),
      step_(first_step) {}

bool IterationCursor::find(bool marked) {
  for (; step_ < steps_.layout().steps; ++step_) {
    if (step_ / kBlockSteps != loaded_) steps_.decode(loaded_ = step_ / kBlockSteps, block_);
    if ((marks_[block_.contexts[step_ % kBlockSteps]] != 0) == marked) return true;
  }
  return false;
}

std::optional<Iteration> IterationCursor::next() {
  if (between_calls_ == 0) return next_call();
  if ((step_ == 0 && !next_call()) || !find(false)) return std::nullopt;
  const Time begin = block_.times[step_ % kBlockSteps];
  std::optional<Iteration> last = next_call();
  for (std::uint32_t calls = 1; last && calls < between_calls_; ++calls) last = next_call();
  if (last) last->time.begin = begin;
  return last;
}

std::optional<Iteration> IterationCursor::next_call() {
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
  const auto [functions, period] = recognise_iterations(query, track);
  std::vector<IterationWindow> windows;
  if (period) {
    const PeriodBounds bounds(query, *period, track);
    const std::uint64_t end = std::min(bounds.before(window.end), period->steps());
    for (std::uint64_t number = bounds.before(window.begin); number < end && windows.size() < limit;
         ++number) {
      windows.push_back({number, std::string(trace.function_name(period->last_call)),
                         overlap_of(bounds.step(number), window)});
    }
  }
  if (!functions) return windows;
  const std::vector<std::uint8_t> marks = functions->contexts_under(trace.tree());
  IterationCursor cursor(trace, track, marks);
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
  const auto [functions, period] = recognise_iterations(query, track);
  if (period) {
    const std::uint64_t begun = PeriodBounds(query, *period, track).before(time + 1);
    return begun > 0 && begun <= period->steps() ? fmt::format("iteration {}", begun - 1) : "";
  }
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
