// Threads that rest while others of their process work, or while none does.
#include <fmt/core.h>

#include "server/diagnose/naming.h"
#include "server/diagnose/thresholds.h"
#include "server/diagnose/words.h"

namespace rankscope {
namespace {

Finding thread_finding(const Evidence& evidence, Suspect suspect, const Charge& charge, bool is_serial) {
  const Trace& trace = evidence.trace;
  const ProcessId process = evidence.sole_culprit(charge);
  const std::string where = process == kNone ? "" : " of " + words::process(trace, process);
  const std::string place =
      suspect.is_all_work() ? "in many functions" : words::place(trace, suspect.function);
  const bool is_much = evidence.share(evidence.account.total[Part::threads]) >= threshold::kSpreadLoss;
  const double needed_share = is_much || !suspect.is_all_work() ? threshold::kCause : threshold::kSpreadLoss;
  if (charge.usual_via() == Via::lock) {
    return {"serial_section",
            process,
            suspect.function,
            charge,
            needed_share,
            fmt::format("Threads{} queue for a lock while another works {}", where, place),
            "Hold the lock for less, or give each thread data of its own and combine them at the end."};
  }
  if (is_serial) {
    return {"serial_section",
            process,
            suspect.function,
            charge,
            needed_share,
            fmt::format("One thread{} works {} while its team rests", where, place),
            "Make this work parallel too, or run more processes with fewer threads each."};
  }
  return {
      "thread_imbalance",
      process,
      suspect.function,
      charge,
      needed_share,
      fmt::format("The threads{} have uneven work {}", where, place),
      "Divide the loop more evenly, or schedule it dynamically, and check that no two threads share a core."};
}

}  // namespace

void detect_threads(const Evidence& evidence, std::vector<Finding>& findings) {
  const std::vector<Delay> delays = evidence.delays_for(Reason::thread_work);
  std::map<Suspect, Charge> charges;
  for (const auto& [suspect, processes] : Naming(evidence).divide(delays)) {
    for (const auto& [process, charge] : processes) charges[suspect].add(charge);
  }
  std::vector<Suspect> suspects;
  std::vector<TrackId> culprits;
  // Few functions matter enough to be told apart, and the many small ones cannot all be measured.
  for (const auto& [suspect, charge] : charges) {
    if (evidence.share(charge.cost) < threshold::kStallShare) continue;
    suspects.push_back(suspect);
    culprits.push_back(charge.worst.culprit);
  }
  const std::vector<SuspectTimes> times =
      times_of_suspects(evidence, suspects, culprits, evidence.question.window());
  std::array<Charge, 2> small;  // Uneven, and serial.
  for (const auto& [suspect, charge] : charges) {
    const auto place = static_cast<std::size_t>(std::ranges::find(suspects, suspect) - suspects.begin());
    const auto own =
        std::ranges::find(times, evidence.trace.track(charge.worst.culprit).process, &SuspectTimes::process);
    // Either it is always the same thread, or any thread does it alone, as in `omp single`.
    const bool is_serial =
        2 * charge.in_turn > charge.cost ||
        (place < suspects.size() && own != times.end() &&
         share_of(own->in_all[place] - own->in_busiest[place], own->in_busiest[place]) < threshold::kInTurn);
    if (evidence.share(charge.cost) >= threshold::kCause && !suspect.is_all_work()) {
      findings.push_back(thread_finding(evidence, suspect, charge, is_serial));
    } else {
      small[is_serial ? 1 : 0].add(charge);
    }
  }
  for (const bool is_serial : {false, true}) {
    if (const Charge& charge = small[is_serial ? 1 : 0]; charge.cost > 0)
      findings.push_back(thread_finding(evidence, {}, charge, is_serial));
  }

  const std::vector<Delay> idling = evidence.delays_for(Reason::idle);
  if (auto rests = by_function(evidence, idling); !rests.empty()) {
    auto [function, charge] = rests.front();
    for (const auto& more : std::span(rests).subspan(1)) charge.add(more.second);
    const ProcessId process = evidence.sole_culprit(charge);
    findings.push_back({"idle", process, function, charge, threshold::kSpreadLoss,
                        fmt::format("No thread{} works, and they rest mostly {}",
                                    process == kNone ? "" : " of " + words::process(evidence.trace, process),
                                    words::place(evidence.trace, function)),
                        "Either they have too little to do, or they synchronise too often: make the pieces "
                        "of work larger."});
  }
}

}  // namespace rankscope
