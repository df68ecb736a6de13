#include "server/clocks/process_clocks.h"

#include "server/clocks/estimate.h"
#include "server/clocks/evidence.h"
#include "server/query/remembered.h"

namespace rankscope {
namespace {

ProcessClocks work_out_clocks(Executor& executor, const Trace& trace) {
  if (trace.manifest().counts.backward_messages == 0 && !has_broken_collective(executor, trace)) return {};
  ClockEstimate estimate = estimate_clocks(executor, trace);
  ProcessClocks clocks{
      .errors = std::move(estimate.errors),
      .contradictions = estimate.before.backward_messages + estimate.before.broken_collectives,
      .left = estimate.after.backward_messages + estimate.after.broken_collectives};
  const std::vector<Interval> spans = clock_spans(trace);
  for (std::size_t place = 0; place < spans.size(); ++place) {
    const ProcessId process = trace.processes()[place].id;
    const ClockError error = clocks.errors.of(process);
    const Time most =
        std::max(std::abs(error.ahead_at(spans[place].begin)), std::abs(error.ahead_at(spans[place].end)));
    if (most > clocks.spread) std::tie(clocks.spread, clocks.farthest) = std::pair(most, process);
  }
  return clocks;
}

}  // namespace

ProcessClocks process_clocks(Query& query) {
  return remembered<ProcessClocks>(query, "clocks",
                                   [&] { return work_out_clocks(query.executor(), query.trace()); });
}

}  // namespace rankscope
