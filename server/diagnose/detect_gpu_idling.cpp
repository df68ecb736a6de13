// GPUs that have nothing to run.
#include <fmt/core.h>

#include "server/diagnose/thresholds.h"
#include "server/diagnose/words.h"

namespace rankscope {
namespace {

struct IdleGpus {
  IdleGpus(const Evidence& evidence, const Charge& charge) : process(evidence.sole_culprit(charge)) {
    const bool is_one =
        evidence.account.processes.size() == 1 && evidence.account.processes.front().width == 1;
    idle = process != kNone ? fmt::format("The GPU of {} idles", words::process(evidence.trace, process))
           : is_one         ? "The GPU idles"
                            : "The GPUs idle";
  }
  ProcessId process;
  std::string idle;
};

void detect_starving(const Evidence& evidence, std::vector<Finding>& findings) {
  std::map<FunctionId, Charge> functions;
  for (const Delay& delay : evidence.delays_for(Reason::host_work)) {
    if (delay.via == Via::own) functions[delay.function].add(evidence.trace, delay);
  }
  constexpr std::string_view kAdvice =
      "Do this beside the GPU's work, as a data loader does with more workers and prefetching, or do it less "
      "often.";
  Charge small;
  for (const auto& [function, charge] : functions) {
    const IdleGpus gpus(evidence, charge);
    if (evidence.share(charge.cost) < threshold::kCause && gpus.process == kNone) {
      small.add(charge);
      continue;
    }
    findings.push_back(
        {"gpu_starved", gpus.process, function, charge, threshold::kCause,
         fmt::format("{} while the host works {}", gpus.idle, words::place(evidence.trace, function)),
         kAdvice});
    if (function != kNone) continue;
    findings.back().lacks_cause = true;
    findings.back().what = gpus.idle + " while the host is in no recorded call";
    findings.back().advice =
        "Record the host's stacks, or mark its phases with ranges, to see what it does meanwhile.";
  }
  if (small.cost == 0) return;
  findings.push_back(
      {"gpu_starved", kNone, kNone, small, threshold::kSpreadLoss,
       IdleGpus(evidence, small).idle + " while the host works in many functions, which `gpu` lists",
       kAdvice});
}

}  // namespace

void detect_gpu_idling(const Evidence& evidence, std::vector<Finding>& findings) {
  detect_starving(evidence, findings);
  Charge launching;
  for (const Delay& delay : evidence.delays_for(Reason::launching)) launching.add(evidence.trace, delay);
  if (launching.cost > 0) {
    const IdleGpus gpus(evidence, launching);
    findings.push_back({"launch_bound", gpus.process, kNone, launching, threshold::kSpreadLoss,
                        gpus.idle + " between kernels that are shorter than it takes to launch them",
                        "Launch fewer and larger kernels: raise the batch size, fuse operators, or capture "
                        "them in a graph."});
  }
  const std::vector<Delay> syncs = evidence.delays_for(Reason::host_sync);
  for (const auto& [function, charge] : by_function(evidence, syncs)) {
    const IdleGpus gpus(evidence, charge);
    findings.push_back({"host_sync", gpus.process, function, charge, threshold::kCause,
                        fmt::format("{} each time that the host has waited for the queue to run dry, {}",
                                    gpus.idle, words::place(evidence.trace, function)),
                        "Read results back less often, so that the host can run ahead of the GPU."});
  }
  if (const Charge charge = detect_sibling_gpus(evidence, findings); charge.cost > 0) {
    const IdleGpus gpus(evidence, charge);
    findings.push_back({"gpu_idle", gpus.process, kNone, charge, threshold::kSpreadLoss,
                        gpus.idle + ", and the trace does not show the host to be the cause",
                        "Look for waits on events of other GPUs, for other programs on the GPU, and for work "
                        "that was not recorded."});
  }
}

}  // namespace rankscope
