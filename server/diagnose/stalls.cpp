#include "server/diagnose/stalls.h"

#include <fmt/core.h>

#include "server/analysis/iteration_marks.h"
#include "server/diagnose/thresholds.h"
#include "server/diagnose/words.h"

namespace rankscope {
namespace {

struct Stall {
  ProcessId process;
  Delay worst;

  bool holds(const Trace& trace, const Delay& delay) const {
    return trace.track(delay.culprit).process == process &&
           overlap_of(delay.stretch, worst.stretch).length() > 0;
  }
};

/// The worst delay of each process, where it stands out from that process's others and few processes have one
/// like it.
std::vector<Stall> lone_delays(const Evidence& evidence, std::span<const Delay> delays) {
  const Trace& trace = evidence.trace;
  std::map<ProcessId, const Delay*> worst;
  for (const Delay& delay : delays) {
    const Delay*& known = worst[trace.track(delay.culprit).process];
    if (known == nullptr || delay.lateness > known->lateness) known = &delay;
  }
  // A distant process sees the same delay only after a long stretch. A neighbour tells when it came about.
  const std::map<ProcessId, const Delay*> greatest = worst;
  for (const Delay& delay : delays) {
    const ProcessId process = trace.track(delay.culprit).process;
    const Delay& whole = *greatest.at(process);
    if (2 * delay.lateness >= whole.lateness && overlap_of(delay.stretch, whole.stretch).length() > 0 &&
        2 * delay.stretch.length() < worst[process]->stretch.length())
      worst[process] = &delay;
  }
  std::map<ProcessId, Time> next_worst;
  std::map<ProcessId, std::map<Time, Time>> steps_within;
  for (const Delay& delay : delays) {
    const ProcessId process = trace.track(delay.culprit).process;
    const Interval stretch = worst[process]->stretch;
    if (overlap_of(delay.stretch, stretch).length() == 0) {
      next_worst[process] = std::max(next_worst[process], delay.lateness);
    } else if (2 * delay.lateness < worst[process]->lateness &&
               2 * delay.stretch.length() < stretch.length()) {
      Time& step = steps_within[process][delay.stretch.end];
      step = std::max(step, delay.lateness);
    }
  }
  // What has built up step by step did not happen once.
  for (const auto& [process, steps] : steps_within) {
    for (const auto& [end, lateness] : steps) next_worst[process] += lateness;
  }
  std::vector<Stall> stalls;
  stalls.reserve(worst.size());
  for (const auto& [process, delay] : worst) stalls.push_back({process, *delay});
  std::ranges::stable_sort(stalls, std::greater(), [](const Stall& stall) { return stall.worst.lateness; });
  const Time common =
      stalls.size() > threshold::kFewCulprits ? stalls[threshold::kFewCulprits].worst.lateness : 0;
  std::erase_if(stalls, [&](const Stall& stall) {
    return stall.worst.lateness <= threshold::kExceptional * std::max(common, next_worst[stall.process]);
  });
  Time covered = 0;
  for (const Stall& stall : stalls) covered += stall.worst.stretch.length();
  // What fills most of the window is no exception in it.
  return 2 * covered > evidence.question.window().length() ? std::vector<Stall>() : stalls;
}

std::optional<Finding> finding_for(const Evidence& evidence, const Naming& naming, const Stall& stall,
                                   std::span<const Delay> delays) {
  const Trace& trace = evidence.trace;
  const Delay& worst = stall.worst;
  Finding finding{"slow_iteration", stall.process};
  Suspect suspect;
  Time most = 0;
  for (const auto& [named, processes] : naming.divide(delays)) {
    const Charge& charge = processes.begin()->second;
    finding.charge.add(charge);
    if (charge.cost > most) std::tie(suspect, most) = std::pair(named, charge.cost);
  }
  const bool doubles = 2 * worst.lateness >= worst.stretch.length();
  finding.needed_share = !doubles && !worst.estimated              ? threshold::kCause
                         : worst.lateness >= threshold::kLongStall ? threshold::kStallShare
                                                                   : threshold::kCause;
  if (evidence.share(finding.charge.cost) < finding.needed_share) return std::nullopt;
  if (2 * most < finding.charge.cost) suspect = {};
  const TrackId main = sibling_tracks(trace, worst.culprit).front();
  finding.iteration = iteration_at(evidence.query, main, worst.stretch.end - (worst.lateness + 1) / 2);
  const auto time_within = [&](Interval window) {
    return times_of_suspects(evidence, {suspect}, {main}, window).front().in_all.front();
  };
  const Time offset = evidence.question.window_of(stall.process).begin - evidence.question.window().begin;
  const Time then = time_within({worst.stretch.begin - offset, worst.stretch.end - offset});
  // Work that is done once, such as reading the input, has no quick iterations to be slow among.
  if (finding.iteration.empty() && time_within(evidence.question.window()) <= then) return std::nullopt;
  finding.function = suspect.function;
  finding.what = fmt::format(
      "{}, {} falls {} behind{}", finding.iteration.empty() ? "Once" : "In " + finding.iteration + " only",
      words::process(trace, stall.process, worst.culprit), readable_duration(worst.lateness),
      suspect.is_all_work() ? "" : " " + words::place(trace, suspect.function));
  finding.advice =
      "Look for what happens only then, such as garbage collection, a cache that fills, or another job on "
      "its host.";
  return finding;
}

}  // namespace

void detect_stalls(const Evidence& evidence, const Naming& naming, std::vector<Delay>& delays,
                   std::vector<Finding>& findings) {
  for (const Stall& stall : lone_delays(evidence, delays)) {
    const auto is_held = [&](const Delay& delay) { return stall.holds(evidence.trace, delay); };
    std::vector<Delay> held;
    std::ranges::copy_if(delays, std::back_inserter(held), is_held);
    if (std::optional<Finding> finding = finding_for(evidence, naming, stall, held)) {
      findings.push_back(std::move(*finding));
      std::erase_if(delays, is_held);
    }
  }
}

}  // namespace rankscope
