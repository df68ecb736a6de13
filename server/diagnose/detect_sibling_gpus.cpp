// GPUs that idle while another GPU of their process computes.
#include <fmt/core.h>

#include "server/diagnose/spending.h"
#include "server/diagnose/thresholds.h"
#include "server/diagnose/words.h"

namespace rankscope {
namespace {

/// Whether most of the time just one of a process's GPUs computes.
bool take_turns(Inquiry& inquiry, const ProcessAccount& process) {
  constexpr Time kProbes = 128;
  const Team& team = inquiry.team_of(process.main);
  Time alone = 0;
  for (Time probe = 0; probe < kProbes; ++probe) {
    inquiry.check();
    const Time time =
        process.life.begin + static_cast<Time>(scatter(process.main, probe) % process.life.length());
    const auto computes = [&](const Lead& lead) {
      return lead.counts && inquiry.doing_at(lead, time).part == Part::useful;
    };
    alone += std::ranges::count_if(team.leads, computes) == 1 ? 1 : 0;
  }
  return share_of(alone, kProbes) >= threshold::kMost;
}

Time computing_of(const LeadAccount& lead) { return lead.parts[Part::useful]; }

}  // namespace

Charge detect_sibling_gpus(const Evidence& evidence, std::vector<Finding>& findings) {
  const Trace& trace = evidence.trace;
  std::map<ProcessId, Charge> charges;
  for (const Delay& delay : evidence.delays_for(Reason::queued))
    charges[trace.track(delay.culprit).process].add(trace, delay);

  Inquiry inquiry(trace, evidence.question, [&] { evidence.query.executor().check(); });
  Finding uneven{"load_imbalance", kNone, kNone, {}, threshold::kSpreadLoss};
  Finding chain{"serialisation", kNone, kNone, {}, threshold::kSpreadLoss};
  Time greatest = 0;
  for (const ProcessAccount& process : evidence.account.processes) {
    const auto found = charges.find(process.process);
    if (!process.runs_kernels || process.width < 2 || found == charges.end() ||
        share_of(found->second.cost, process.recorded) < threshold::kCause)
      continue;
    const Charge& charge = found->second;
    const LeadAccount& busiest = *std::ranges::max_element(process.leads, {}, computing_of);
    const Time mean = process.parts[Part::useful];
    if (share_of(computing_of(busiest) - mean, charge.cost) >= threshold::kMost) {
      uneven.charge.add(charge);
      if (charge.cost > greatest) {
        greatest = charge.cost;
        uneven.what =
            fmt::format("GPU {} of {} computes for {} and its GPUs for {} on average, so the others idle",
                        trace.track(busiest.track).device, words::process(trace, process.process),
                        readable_duration(computing_of(busiest)), readable_duration(mean));
      }
    } else if (take_turns(inquiry, process)) {
      chain.charge.add(charge);
    } else {
      continue;
    }
    charges.erase(found);
  }
  uneven.advice =
      "Divide the work more evenly among the GPUs; if it is even, check that GPU's clock and temperature.";
  chain.what = "The GPUs of a process take turns: mostly just one of them computes";
  chain.advice = "Divide each batch into smaller ones that pass through the GPUs as a pipeline.";
  for (Finding* finding : {&uneven, &chain}) {
    finding->process = evidence.sole_culprit(finding->charge);
    if (finding->charge.cost > 0) findings.push_back(std::move(*finding));
  }
  Charge rest;
  for (const auto& [process, charge] : charges) rest.add(charge);
  return rest;
}

}  // namespace rankscope
