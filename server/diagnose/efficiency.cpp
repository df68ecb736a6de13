#include "server/diagnose/efficiency.h"

namespace rankscope {

Efficiency efficiency_of(const Account& account, const Causes& causes) {
  const auto count = static_cast<double>(account.processes.size());
  Time runtime = 0;
  Time most_useful = 0;
  double busiest_threads = 0;
  double outside_mpi = 0;
  bool has_threads = false;
  for (const ProcessAccount& process : account.processes) {
    runtime = std::max(runtime, process.parts.sum());
    most_useful = std::max(most_useful, process.parts[Part::useful]);
    has_threads = has_threads || (process.width > 1 && !process.runs_kernels);
    Time busiest = 0;
    for (const LeadAccount& lead : process.leads) busiest = std::max(busiest, lead.parts[Part::useful]);
    const Parts& main = process.leads.front().parts;
    busiest_threads += static_cast<double>(busiest);
    outside_mpi += static_cast<double>(std::max(busiest, main[Part::useful] + main[Part::threads]));
  }
  if (runtime == 0) return {};
  const auto useful = static_cast<double>(account.total[Part::useful]);
  Efficiency figures{.parallel = share_of(useful / count, runtime)};
  if (most_useful == 0) return figures;
  figures.load_balance = share_of(useful / count, most_useful);
  figures.communication = share_of(most_useful, runtime);

  // A network that takes no time would save the transfers, and the waits that they cause.
  auto saved = static_cast<double>(account.total[Part::transfer]);
  for (const Delay& delay : causes.delays)
    saved += delay.reason == Reason::transfer ? static_cast<double>(delay.cost) : 0;
  const double ideal =
      std::max(static_cast<double>(most_useful), static_cast<double>(runtime) - saved / count);
  figures.serialisation = share_of(most_useful, ideal);
  figures.transfer = share_of(ideal, runtime);
  if (!has_threads) return figures;
  figures.process = share_of(outside_mpi / count, runtime);
  figures.thread = share_of(useful, outside_mpi);
  figures.thread_load_balance = share_of(useful, busiest_threads);
  figures.thread_synchronisation = share_of(busiest_threads, outside_mpi);
  return figures;
}

}  // namespace rankscope
