#include "server/clocks/estimate.h"

#include "common/arithmetic.h"
#include "server/clocks/exits.h"
#include "server/clocks/solver.h"

namespace rankscope {
namespace {

/// The first estimate rests on what was tightest under wrong clocks, so even a sound one is made again.
constexpr int kFewestEstimates = 2;
constexpr int kMostEstimates = 10;

class ClockSearch {
 public:
  ClockSearch(Executor& executor, const Trace& trace)
      : executor_(executor),
        trace_(trace),
        spans_(clock_spans(trace)),
        best_(spans_.size()),
        base_(spans_.size()) {}

  ClockEstimate run() && {
    ClockEvidence first = gather_evidence(executor_, trace_, spans_, best_);
    estimate_ = {{}, first.contradictions, first.contradictions, std::move(first.counts)};
    if (first.quickest_collective != kTimeLimit) latency_ = first.quickest_collective;
    learn(first.tightest);
    if (!estimate_.after.none()) refine(true);
    if (!estimate_.before.none()) line_up_exits();
    // Collectives may have been matched by their position alone, and wrongly.
    if (estimate_.after.backward_messages > 0 && latency_) refine(false);
    for (std::size_t clock = 0; clock < best_.size(); ++clock)
      estimate_.errors.add(trace_.processes()[clock].id, best_[clock]);
    return std::move(estimate_);
  }

 private:
  void refine(bool with_collectives) {
    for (int made = 1; made <= kMostEstimates; ++made) {
      std::vector<Precedence> trusted = known_;
      if (!with_collectives) std::erase_if(trusted, [](const Precedence& one) { return !one.is_message; });
      for (Precedence& one : trusted) {
        one.sent -= base_[one.from];
        one.received -= base_[one.to];
      }
      std::vector<Interval> spans = spans_;
      for (std::size_t clock = 0; clock < spans.size(); ++clock)
        spans[clock] = {spans[clock].begin - base_[clock], spans[clock].end - base_[clock]};
      auto errors = solve_clocks(spans, trusted, latency_, [&] { executor_.check(); });
      for (std::size_t clock = 0; clock < spans.size(); ++clock) {
        errors[clock].at += base_[clock];
        errors[clock].offset += base_[clock];
      }
      const ClockEvidence evidence = gather_evidence(executor_, trace_, spans_, errors);
      const Contradictions left = evidence.contradictions;
      if (left <= estimate_.after && left < estimate_.before) {
        best_ = errors;
        estimate_.after = left;
      }
      const bool is_sound = with_collectives ? left.none() : left.backward_messages == 0;
      if (!learn(evidence.tightest) || (is_sound && made >= kFewestEstimates)) return;
    }
  }

  /// Starts again from offsets under which the members of a barrier leave it together.
  void line_up_exits() {
    const std::vector<Time> late = late_exits(trace_, best_);
    if (std::ranges::all_of(late, [](Time lag) { return lag == 0; })) return;
    for (std::size_t clock = 0; clock < late.size(); ++clock)
      base_[clock] = best_[clock].offset + late[clock];
    const Time reference = median_of(base_);
    for (Time& offset : base_) offset -= reference;
    refine(true);
  }

  /// Returns whether any was new.
  bool learn(const std::vector<Precedence>& more) {
    const std::size_t before = known_.size();
    known_.insert(known_.end(), more.begin(), more.end());
    std::ranges::sort(known_);
    known_.erase(std::unique(known_.begin(), known_.end()), known_.end());
    return known_.size() > before;
  }

  Executor& executor_;
  const Trace& trace_;
  std::vector<Interval> spans_;
  std::vector<ClockError> best_;
  std::vector<Time> base_;  ///< Offsets that are taken away before the solver looks for what is left.
  std::optional<Time> latency_;
  std::vector<Precedence> known_;
  ClockEstimate estimate_;
};

}  // namespace

ClockEstimate estimate_clocks(Executor& executor, const Trace& trace) {
  return ClockSearch(executor, trace).run();
}

}  // namespace rankscope
