#include "server/clocks/answer.h"

#include "proto/experiments.pb.h"
#include "server/clocks/estimate.h"
#include "server/query/selection.h"
#include "server/query/table_writer.h"

namespace rankscope {

void answer(Query& query, const pb::ClocksRequest& request) {
  const Trace& trace = query.trace();
  const PlaceFilter selected(query.served(), request.selection());
  const ClockEstimate estimate = estimate_clocks(query.executor(), trace);
  const Time at = trace.manifest().focus.begin;

  TableWriter summary(query, tables::clocks::kRecord);
  summary.row(trace.manifest().clocks_aligned, at, estimate.errors.all().size(),
              estimate.before.backward_messages, estimate.after.backward_messages,
              estimate.before.broken_collectives, estimate.after.broken_collectives);
  summary.finish();

  TableWriter table(query, tables::clocks::kProcesses, limit_of(request));
  for (std::size_t place = 0; place < estimate.evidence.size() && !table.full(); ++place) {
    const ProcessRecord& process = trace.processes()[place];
    if (!selected(process.id, kNone)) continue;
    // An error goes by the clock's own reading, and the answer by the true time.
    const ClockError error = estimate.errors.of(process.id);
    const double pace = 1 / (1 - error.drift_ppm() / 1e6);
    const Time ahead = error.ahead_at(at);
    table.row(process.id, text_or_null(trace.text(process.host)),
              ahead + std::llround(static_cast<double>(ahead) * (pace - 1)), error.drift_ppm() * pace,
              estimate.evidence[place]);
  }
  table.finish();
}

}  // namespace rankscope
