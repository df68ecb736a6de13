#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "common/intervals.h"
#include "server/model/ids.h"

namespace rankscope {

/// What a culprit was doing while time was lost. Each belongs to one detector, so no time is charged twice.
enum class Reason : std::uint8_t {
  work,
  thread_work,  ///< For which other threads of its process waited.
  transfer,
  startup,  ///< Or it had not begun to record.
  io,
  idle,  ///< No thread of the process worked.
  copy,
  host_work,  ///< These three leave a GPU without work.
  launching,
  host_sync,
  queued,  ///< A GPU idled, and not for its host.
};
inline constexpr std::size_t kReasonCount = static_cast<std::size_t>(Reason::queued) + 1;

/// How the loss reached the first who waited.
enum class Via : std::uint8_t {
  own,
  late_sender,
  late_receiver,
  collective,
  early_end,
  thread_barrier,
  lock,
  rest
};
inline constexpr std::size_t kViaCount = static_cast<std::size_t>(Via::rest) + 1;

/// A context's part in a delay. It is negative where the waiter spent more, so that noise cancels over many
/// delays.
struct Vote {
  ContextId context;
  Time time;
};

/// Lost time, with its cause. Costs are in the account's terms, where several leads count by their mean.
struct Delay {
  Reason reason = Reason::work;
  Via via = Via::own;
  bool in_turn = false;     ///< The waiter did next to none of that work meanwhile.
  bool estimated = false;   ///< From times alone.
  TrackId culprit = kNone;  ///< kNone stands for many processes.
  TrackId waiter = kNone;
  FunctionId function = kNone;  ///< Unless there are votes.
  FunctionId waits_in = kNone;
  Interval stretch;   ///< In which the culprit fell behind,
  Time lateness = 0;  ///< and by how much.
  Interval hull;      ///< Where it stands for many such stretches, of which `stretch` is the worst.
  Time cost = 0;
  Time inherited = 0;  ///< Of the cost: what reached its waiter through another's wait,
  Time chained = 0;    ///< and through two or more.
  std::vector<Vote> votes;

  auto fields() {
    return std::tie(reason, via, in_turn, estimated, culprit, waiter, function, waits_in, stretch, lateness,
                    hull, cost, inherited, chained, votes);
  }
  /// Of two delays, the one with the greater is the better example.
  std::pair<Time, Time> severity() const { return {lateness, cost}; }
  /// An order that does not depend on who found which.
  auto key() const {
    return std::tie(stretch.begin, stretch.end, culprit, waiter, reason, via, function, waits_in, cost,
                    lateness, inherited);
  }
  /// To `part / whole` of its cost.
  void scale(Time part, Time whole) {
    const auto scaled = [&](Time time) { return static_cast<Time>(__int128{time} * part / whole); };
    for (Time* time : {&cost, &inherited, &chained}) *time = scaled(*time);
    for (Vote& vote : votes) vote.time = scaled(vote.time);
  }
};

}  // namespace rankscope
