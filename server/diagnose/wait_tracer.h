#pragma once

#include <array>
#include <map>

#include "server/diagnose/spending.h"

namespace rankscope {

/// How far back a wait is followed from the slice that it ends in.
inline constexpr std::uint32_t kSlicesBack = 2;

/// Follows waits back to what caused them, after Böhme and others, "Identifying the root causes of wait
/// states in large-scale parallel applications" (2010).
///
/// The culprit is compared with the waiter since they last met. What the culprit spent more is charged with
/// the wait. Where that is waiting of its own, the cost passes to those waits, which are followed in turn.
/// Not thread-safe.
class WaitTracer {
 public:
  /// Costs below `grain` are not divided further, but go whole one way, chosen by chance in proportion. That
  /// keeps their sum, and bounds the work. It looks into no slice before `earliest`.
  WaitTracer(Investigation& at, Time grain, std::uint32_t earliest, std::vector<Delay>& delays)
      : at_(at), grain_(grain), earliest_(earliest), delays_(delays) {}

  /// Waits that cost less than the grain are gathered, and one of them stands for all.
  void add(const Dependency& dependency, Time cost);
  /// Explains all that were added.
  void finish();

 private:
  struct Pending {
    Dependency dependency;
    std::array<Time, 3> costs{};  ///< By the waits that they have passed through: none, one, or more.
    __int128 hops = 0;            ///< The waits that the costs have passed through, each times its cost.

    Time cost() const { return costs[0] + costs[1] + costs[2]; }
  };

  Pending& pending_for(const Dependency& dependency);
  void explain(const Pending& pending);
  void pass_on(const Pending& from, const Spending& culprit, Time cost);
  void charge(Delay delay, const Spending& excess, Time cost);
  /// What the threads did for which the culprit's own thread rested.
  void charge_team(Delay delay, Time cost);
  /// Shares `cost` by `amounts`, and calls `visit(place, share)`.
  template <class Visit>
  void deal(Time cost, std::span<const Time> amounts, Visit visit);

  Investigation& at_;
  Time grain_;
  std::uint32_t earliest_;
  std::vector<Delay>& delays_;
  std::map<std::pair<Time, TrackId>, Pending> pending_;  ///< By the corrected end of the wait.
  Time gathered_ = 0;
  Dependency last_gathered_;
  std::uint64_t chance_ = 0;
};

}  // namespace rankscope
