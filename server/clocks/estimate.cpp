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
      : executor_(executor), trace_(trace), spans_(clock_spans(trace)), best_(spans_.size()) {}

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
      const auto errors = solve_clocks(spans_, trusted, latency_, [&] { executor_.check(); });
      const ClockEvidence evidence = gather_evidence(executor_, trace_, spans_, errors);
      const Contradictions left = evidence.contradictions;
      if (left < estimate_.after || left.none()) {
        best_ = errors;
        estimate_.after = left;
      }
      const bool is_sound = with_collectives ? left.none() : left.backward_messages == 0;
      if (!learn(evidence.tightest) || (is_sound && made >= kFewestEstimates)) return;
    }
  }

  /// Moves the clocks until the members of a barrier leave it together, and from there only as far as they
  /// must. The solver alone takes a process that is always last to have arrived with the others.
  void line_up_exits() {
    const std::vector<Time> late = late_exits(trace_, best_);
    if (std::ranges::all_of(late, [](Time lag) { return lag == 0; })) return;
    std::vector<ClockError> errors = best_;
    std::vector<Time> offsets(late.size());
    for (std::size_t clock = 0; clock < late.size(); ++clock)
      offsets[clock] = errors[clock].offset += late[clock];
    const Time reference = median_of(offsets);
    for (ClockError& error : errors) error.offset -= reference;
    for (int made = 0; made < kMostEstimates; ++made) {
      std::vector<Precedence> corrected = known_;
      for (Precedence& one : corrected) {
        one.sent = errors[one.from].corrected(one.sent);
        one.received = errors[one.to].corrected(one.received);
      }
      const std::vector<Time> nudges = least_offsets(spans_, corrected, [&] { executor_.check(); });
      for (std::size_t clock = 0; clock < nudges.size(); ++clock) errors[clock].offset += nudges[clock];
      const ClockEvidence evidence = gather_evidence(executor_, trace_, spans_, errors);
      if (evidence.contradictions <= estimate_.after) {
        best_ = errors;
        estimate_.after = evidence.contradictions;
        return;
      }
      if (!learn(evidence.tightest)) return;
    }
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
  std::optional<Time> latency_;
  std::vector<Precedence> known_;
  ClockEstimate estimate_;
};

}  // namespace

ClockEstimate estimate_clocks(Executor& executor, const Trace& trace) {
  return ClockSearch(executor, trace).run();
}

}  // namespace rankscope
