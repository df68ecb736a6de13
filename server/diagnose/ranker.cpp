#include "server/diagnose/ranker.h"

#include <fmt/core.h>

#include "server/diagnose/thresholds.h"
#include "server/diagnose/words.h"

namespace rankscope {
namespace {

/// A host function that starves its own GPU also keeps the others waiting.
bool is_same_cause(const Finding& kept, const Finding& other) {
  if (kept.process != other.process) return false;
  if (kept.kind == other.kind && kept.kind != "slow_iteration") {
    // What is left over in small functions goes with a finding of its kind that is far greater.
    return kept.function == other.function ||
           (other.function == kNone &&
            share_of(kept.charge.cost, kept.charge.cost + other.charge.cost) >= threshold::kMost);
  }
  return kept.process != kNone && kept.function == other.function &&
         (kept.kind == "gpu_starved" || other.kind == "gpu_starved");
}

void sort_by_cost(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(),
                           [](const Finding& finding) { return finding.charge.cost; });
}

std::vector<Finding> without_repeats(std::vector<Finding> found) {
  sort_by_cost(found);
  std::vector<Finding> findings;
  for (Finding& finding : found) {
    const auto same =
        std::ranges::find_if(findings, [&](const Finding& kept) { return is_same_cause(kept, finding); });
    if (same == findings.end()) {
      findings.push_back(std::move(finding));
      continue;
    }
    // The comparison with the other processes says more than the idling does.
    if (same->kind == "gpu_starved" && finding.kind != same->kind) std::swap(*same, finding);
    same->charge.add(finding.charge);
  }
  sort_by_cost(findings);
  return findings;
}

/// For time that no cause was found for, because the trace does not cover it.
Finding unrecorded(const Evidence& evidence, Time lost) {
  Charge charge;
  charge.add(evidence.trace,
             {.stretch = evidence.question.window(), .hull = evidence.question.window(), .cost = lost});
  return {"unrecorded",
          kNone,
          kNone,
          charge,
          0,
          "For much of the window, the trace does not show what the processes or their threads do",
          "They have not begun, have ended, or wait for a GPU that is not shown; choose a window in which "
          "they all run."};
}

}  // namespace

std::vector<Finding> rank_findings(const Evidence& evidence, std::vector<std::string>& notes) {
  std::vector<Finding> findings;
  for (const auto detect :
       {detect_imbalance, detect_transfers, detect_threads, detect_overheads, detect_gpu_idling})
    detect(evidence, findings);
  findings = without_repeats(std::move(findings));

  const Parts& total = evidence.account.total;
  const Time lost = total.sum() - total[Part::useful];
  Time claimed = 0;
  for (const Finding& finding : findings) claimed += finding.charge.cost;
  // Calls that are recorded inside others can be counted for both, and means are rounded.
  if (claimed > lost) {
    for (Finding& finding : findings) finding.charge.scale_to(part_of(finding.charge.cost, lost, claimed));
  }
  const bool is_mostly_lost = lost > total[Part::useful];
  const bool is_healthy = evidence.share(claimed) < threshold::kCause;
  Time in_large_findings = 0;
  for (const Finding& finding : findings)
    in_large_findings +=
        evidence.share(finding.charge.cost) >= finding.needed_share ? finding.charge.cost : 0;
  const bool is_scattered = is_mostly_lost && in_large_findings < claimed / 2;
  const auto is_too_small = [&](const Finding& finding) {
    if (finding.charge.cost == 0 || (is_healthy && finding.kind != "slow_iteration")) return true;
    // Where most time is lost in many small ways, they are the answer.
    return evidence.share(finding.charge.cost) <
           std::min(finding.needed_share, is_scattered ? threshold::kCause : 1);
  };
  if (is_mostly_lost && std::ranges::all_of(findings, is_too_small)) {
    const Time uncovered = std::min(total[Part::unknown], std::max<Time>(0, lost - claimed));
    if (findings.empty() || uncovered > findings.front().charge.cost)
      return {unrecorded(evidence, findings.empty() ? lost : uncovered)};
    return {findings.front()};
  }
  std::erase_if(findings, is_too_small);
  const auto is_explained = [](const Finding& finding) {
    return finding.process != kNone && !finding.lacks_cause;
  };
  if (std::ranges::none_of(findings, is_explained)) return findings;
  // A loss that the trace cannot explain must not hide a culprit that it does show.
  std::erase_if(findings, [&](const Finding& finding) {
    if (finding.lacks_cause)
      notes.push_back(fmt::format("{} {}", words::sentence(evidence.trace, finding, kNone), finding.advice));
    return finding.lacks_cause;
  });
  return findings;
}

FunctionId waiting_function(const Evidence& evidence, const Finding& finding) {
  const auto& functions = finding.charge.waits_in;
  const auto most = std::ranges::max_element(functions, {}, [](const auto& entry) { return entry.second; });
  if (most == functions.end() || most->first == kNone) return kNone;
  Time spent = 0;
  for (const ProcessAccount& process : evidence.account.processes) {
    for (const CallTime& call : process.calls) spent += call.function == most->first ? call.time : 0;
  }
  return finding.charge.cost <= spent ? most->first : kNone;
}

}  // namespace rankscope
