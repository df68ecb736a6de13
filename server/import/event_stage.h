#pragma once

#include <vector>

#include "server/import/stage.h"
#include "server/import/writer_catalog.h"

namespace rankscope {

/// The least interval that covers some others, with both ends included.
struct Hull {
  Time begin = kTimeLimit;
  Time end = -kTimeLimit;

  bool empty() const { return begin > end; }
  void add(Interval more) { *this = {std::min(begin, more.begin), std::max(end, more.end)}; }
  void add(Hull more) { add(Interval{more.begin, more.end}); }
  Interval interval() const { return empty() ? Interval{} : Interval{begin, end}; }
};

/// How often something happened to an event, and the earliest case.
struct Incidents {
  std::uint64_t count = 0;
  Time first = kTimeLimit;
  ProcessId sender = kNone;
  ProcessId receiver = kNone;

  void add(const Incidents& more) {
    count += more.count;
    std::tie(first, sender, receiver) =
        std::min(std::tuple(first, sender, receiver), std::tuple(more.first, more.sender, more.receiver));
  }
  /// Does nothing if there were none.
  void report(WarningLog& warnings, WarningKind kind, std::string_view what) const;
};

/// What became of the events of one shard, or of all.
struct EventOutcome {
  std::vector<std::pair<std::uint32_t, ShardRecord>> shards;
  std::vector<std::pair<std::uint32_t, CounterLayout>> counters;
  EventCounts counts;
  Hull messages;
  Hull others;
  Incidents lone_sends;
  Incidents lone_receives;
  Incidents half_links;
  Incidents half_flows;
  Incidents incomplete_collectives;
  Incidents ungrouped_collectives;
  Incidents backward;

  void add(const EventOutcome& more);
  void report(WarningLog& warnings) const;
  auto fields() {
    return std::tie(shards, counters, counts, messages, others, lone_sends, lone_receives, half_links,
                    half_flows, incomplete_collectives, ungrouped_collectives, backward);
  }
};

/// The ranks match, sort and write the spilled events, shard by shard.
EventOutcome sort_events(Executor& executor, const StageSetting& setting, const SpillPlan& plan);

}  // namespace rankscope
