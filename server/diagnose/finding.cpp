#include "server/diagnose/finding.h"

#include "server/diagnose/thresholds.h"

namespace rankscope {
namespace {

void keep_worse(Delay& kept, const Delay& other) {
  if (other.severity() <= kept.severity()) return;
  kept = other;
  kept.votes = {};
}

}  // namespace

void Charge::add(const Trace& trace, const Delay& delay) {
  cost += delay.cost;
  inherited += delay.inherited;
  chained += delay.chained;
  in_turn += delay.in_turn ? delay.cost : 0;
  estimated += delay.estimated ? delay.cost : 0;
  by_via[static_cast<std::size_t>(delay.via)] += delay.cost;
  const ProcessId process = delay.culprit == kNone ? kNone : trace.track(delay.culprit).process;
  by_process[process] += delay.cost;
  if (delay.via != Via::own) waits_in[delay.waits_in] += delay.cost;
  hull = hull_of(hull, delay.hull);
  // Noise makes someone late by a little all the time.
  if (2 * delay.lateness >= delay.stretch.length() || delay.in_turn)
    first_arrival = std::min(first_arrival, delay.stretch.end);
  keep_worse(worst, delay);
  keep_worse(worst_by_place[{delay.function, process}], delay);
}

void Charge::add(const Charge& more) {
  cost += more.cost;
  inherited += more.inherited;
  chained += more.chained;
  in_turn += more.in_turn;
  estimated += more.estimated;
  elsewhere += more.elsewhere;
  for (std::size_t via = 0; via < kViaCount; ++via) by_via[via] += more.by_via[via];
  for (const auto& [process, time] : more.by_process) by_process[process] += time;
  for (const auto& [function, time] : more.waits_in) waits_in[function] += time;
  hull = hull_of(hull, more.hull);
  first_arrival = std::min(first_arrival, more.first_arrival);
  keep_worse(worst, more.worst);
  for (const auto& [place, delay] : more.worst_by_place) keep_worse(worst_by_place[place], delay);
}

void Charge::scale_to(Time new_cost) {
  if (cost == 0) return;
  const auto scale = [&](Time& time) { time = static_cast<Time>(__int128{time} * new_cost / cost); };
  for (Time* time : {&inherited, &chained, &in_turn, &estimated, &elsewhere}) scale(*time);
  std::ranges::for_each(by_via, scale);
  for (auto& [process, time] : by_process) scale(time);
  for (auto& [function, time] : waits_in) scale(time);
  cost = new_cost;
}

Via Charge::usual_via() const {
  return static_cast<Via>(std::max_element(by_via.begin() + 1, by_via.end()) - by_via.begin());
}

std::pair<ProcessId, Time> Charge::main_culprit() const {
  std::pair<ProcessId, Time> most(kNone, 0);
  for (const auto& [process, time] : by_process) {
    if (process != kNone && time > most.second) most = {process, time};
  }
  return most;
}

std::vector<Delay> Evidence::delays_for(Reason reason) const {
  std::vector<Delay> delays;
  std::ranges::copy_if(causes.delays, std::back_inserter(delays),
                       [&](const Delay& delay) { return delay.reason == reason; });
  return delays;
}

std::vector<Delay> Evidence::own_delays(
    const std::function<Time(const ProcessAccount&, const CallTime&)>& lost) const {
  // For each function: the process that loses most there, and all others.
  std::map<FunctionId, std::array<Delay, 2>> functions;
  for (const ProcessAccount& process : account.processes) {
    for (const CallTime& call : process.calls) {
      const Time cost = lost(process, call);
      if (cost <= 0) continue;
      auto& [most, others] = functions[call.function];
      others = {.function = call.function,
                .stretch = question.window(),
                .hull = question.window(),
                .cost = others.cost + std::min(cost, most.cost)};
      if (cost > most.cost) {
        most = {.culprit = process.leads.front().track,
                .function = call.function,
                .stretch = process.life,
                .lateness = 1,
                .hull = process.life,
                .cost = cost};
      }
    }
  }
  std::vector<Delay> delays;
  for (const auto& [function, pair] : functions)
    std::ranges::copy_if(pair, std::back_inserter(delays), [](const Delay& delay) { return delay.cost > 0; });
  return delays;
}

ProcessId Evidence::sole_culprit(const Charge& charge) const {
  const auto [process, cost] = charge.main_culprit();
  return trace.manifest().processes > 1 && share_of(cost, charge.cost) >= threshold::kMost ? process : kNone;
}

std::vector<std::pair<FunctionId, Charge>> by_function(const Evidence& evidence,
                                                       std::span<const Delay> delays) {
  std::map<FunctionId, Charge> functions;
  Time all = 0;
  for (const Delay& delay : delays) {
    functions[delay.function].add(evidence.trace, delay);
    all += delay.cost;
  }
  std::vector<std::pair<FunctionId, Charge>> charges(functions.begin(), functions.end());
  std::ranges::stable_sort(charges, std::greater(), [](const auto& entry) { return entry.second.cost; });
  std::size_t kept = 0;
  while (kept < charges.size() && evidence.share(charges[kept].second.cost) >= threshold::kSpreadLoss) ++kept;
  if (kept == charges.size()) return charges;
  const std::size_t rest = share_of(charges.front().second.cost, all) >= threshold::kMost ? 0 : kept;
  for (std::size_t place = std::max(kept, rest + 1); place < charges.size(); ++place) {
    charges[rest].second.add(charges[place].second);
    charges[rest].second.elsewhere += charges[place].second.cost;
  }
  charges.resize(std::max(kept, rest + 1));
  return charges;
}

}  // namespace rankscope
