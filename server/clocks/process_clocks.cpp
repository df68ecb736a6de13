#include "server/clocks/process_clocks.h"

#include <fmt/core.h>

#include "server/clocks/estimate.h"
#include "server/clocks/evidence.h"

namespace rankscope {
namespace {

struct KnownClocks {
  std::mutex mutex;
  std::optional<ProcessClocks> clocks;
};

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
  const auto known = query.executor().front().cache.get<KnownClocks>(
      fmt::format("clocks {}", query.trace().serial()), [] { return std::make_shared<KnownClocks>(); });
  if (const std::lock_guard lock(known->mutex); known->clocks) return *known->clocks;
  ProcessClocks clocks = work_out_clocks(query.executor(), query.trace());
  const std::lock_guard lock(known->mutex);
  known->clocks = clocks;
  return clocks;
}

}  // namespace rankscope
