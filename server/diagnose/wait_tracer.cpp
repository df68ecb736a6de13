#include "server/diagnose/wait_tracer.h"

#include <numeric>

#include "server/diagnose/last_meeting.h"
#include "server/diagnose/thresholds.h"

namespace rankscope {
namespace {

Via via_of(const Dependency& dependency) {
  if (dependency.kind == Dependency::Kind::collective) return Via::collective;
  return dependency.kind == Dependency::Kind::send ? Via::late_receiver : Via::late_sender;
}

bool took_turns(const Spending& culprit, const Spending& waiter, const Spending& excess) {
  if (share_of(waiter.total(Reason::work), culprit.total(Reason::work)) < threshold::kInTurn) return true;
  const std::span<const Expense> work = excess.of(Reason::work);
  if (work.empty()) return false;
  const ContextId greatest = std::ranges::max(work, {}, &Expense::time).place;
  return !std::ranges::binary_search(waiter.of(Reason::work), greatest, {}, &Expense::place);
}

}  // namespace

template <class Visit>
void WaitTracer::deal(Time cost, std::span<const Time> amounts, Visit visit) {
  const Time whole = std::accumulate(amounts.begin(), amounts.end(), Time{0});
  // `cost` is cut into lots, which lie evenly spaced over the amounts, from a place that chance picks.
  const Time lots = grain_ == 0 ? cost : std::max<Time>(1, cost / grain_);
  const Time offset = grain_ == 0 ? whole / 2 : static_cast<Time>((chance_ = scatter(chance_, cost)) % whole);
  Time passed = 0;
  Time dealt = 0;
  for (std::size_t place = 0; place < amounts.size(); ++place) {
    passed += amounts[place];
    const Time due = part_of(cost, static_cast<Time>((__int128{passed} * lots + offset) / whole), lots);
    if (due > dealt) visit(place, due - dealt);
    dealt = due;
  }
}

WaitTracer::Pending& WaitTracer::pending_for(const Dependency& dependency) {
  const Time end =
      at_.inquiry.clocks.corrected(at_.inquiry.process_of(dependency.track), dependency.wait.end);
  return pending_.try_emplace({end, dependency.track}, Pending{dependency}).first->second;
}

void WaitTracer::add(const Dependency& dependency, Time cost) {
  if (cost >= grain_) {
    if (cost > 0) pending_for(dependency).costs[0] += cost;
    return;
  }
  gathered_ += cost;
  // Each of the gathered is as likely to stand for them as its cost says.
  if (cost > 0 && static_cast<Time>(scatter(dependency.track, dependency.wait.end) % gathered_) < cost)
    last_gathered_ = dependency;
  if (gathered_ >= grain_) pending_for(last_gathered_).costs[0] += std::exchange(gathered_, 0);
}

void WaitTracer::finish() {
  if (gathered_ > 0) pending_for(last_gathered_).costs[0] += std::exchange(gathered_, 0);
  // The latest come first, so that a wait has all that it inherits before it is explained.
  while (!pending_.empty()) {
    at_.inquiry.check();
    explain(pending_.extract(std::prev(pending_.end())).mapped());
  }
}

void WaitTracer::explain(const Pending& pending) {
  const Dependency& dependency = pending.dependency;
  Inquiry& inquiry = at_.inquiry;
  chance_ = scatter(dependency.track, dependency.wait.end);
  const Time horizon = inquiry.question.slice(earliest_).begin;
  const Time met = last_meeting(at_, dependency, earliest_);
  const auto by_culprit = [&](Time time) {
    return inquiry.clocks.convert(inquiry.process_of(dependency.track),
                                  inquiry.process_of(dependency.partner), time);
  };
  const Time arrival = dependency.partner_call.begin;
  const Interval stretch{std::min(by_culprit(met), arrival), arrival};
  const Spending culprit = at_.spending_of(dependency.partner, stretch, horizon);
  const Spending waiter = at_.spending_of(dependency.track, {met, dependency.wait.end}, horizon);
  Spending excess{culprit.expenses};
  excess.subtract(waiter);

  Time waited_before = 0;
  for (const auto& [earlier, time] : waiter.waits)
    waited_before += earlier.track == dependency.track && earlier.wait == dependency.wait ? 0 : time;
  // A chain that is longer than twice the processes goes round in circles: they are taking turns.
  const bool is_circling = pending.hops / pending.cost() > 2 * inquiry.trace.manifest().processes;
  std::array<Time, kReasonCount + 1> amounts{};
  for (std::size_t reason = 0; reason < kReasonCount; ++reason)
    amounts[reason] = std::max<Time>(0, excess.total(static_cast<Reason>(reason)));
  amounts[kReasonCount] = is_circling ? 0 : std::max<Time>(0, culprit.waiting() - waited_before);

  Delay delay{.via = via_of(dependency),
              .in_turn = is_circling || took_turns(culprit, waiter, excess),
              .culprit = at_.deciding_lead(dependency.partner).track(),
              .waiter = dependency.track,
              .waits_in = dependency.function,
              .stretch = stretch,
              .hull = stretch,
              .cost = pending.cost(),
              .inherited = pending.costs[1] + pending.costs[2],
              .chained = pending.costs[2]};
  if (is_circling || std::ranges::max(amounts) == 0) {
    excess.expenses = culprit.expenses;
    for (std::size_t reason = 0; reason < kReasonCount; ++reason)
      amounts[reason] = std::max<Time>(0, culprit.total(static_cast<Reason>(reason)));
    if (std::ranges::max(amounts) == 0) amounts[static_cast<std::size_t>(Reason::transfer)] = 1;
  }
  deal(pending.cost(), amounts, [&](std::size_t place, Time cost) {
    if (place == kReasonCount) return pass_on(pending, culprit, cost);
    delay.reason = static_cast<Reason>(place);
    delay.lateness = std::min(amounts[place], dependency.wait.length());
    charge(delay, excess, cost);
  });
}

void WaitTracer::pass_on(const Pending& from, const Spending& culprit, Time cost) {
  std::vector<Time> amounts;
  amounts.reserve(culprit.waits.size());
  for (const auto& [dependency, time] : culprit.waits) amounts.push_back(time);
  deal(cost, amounts, [&](std::size_t place, Time share) {
    Pending& to = pending_for(culprit.waits[place].first);
    const Time direct = part_of(share, from.costs[0], from.cost());
    to.costs[1] += direct;
    to.costs[2] += share - direct;
    to.hops += (from.hops / from.cost() + 1) * share;
  });
}

void WaitTracer::charge(Delay delay, const Spending& excess, Time cost) {
  const std::span<const Expense> expenses = excess.of(delay.reason);
  if (delay.reason == Reason::idle) return charge_team(std::move(delay), cost);
  if (goes_by_context(delay.reason) || expenses.empty()) {
    delay.scale(cost, delay.cost);
    delay.votes = votes_of(expenses, cost);
    return delays_.push_back(std::move(delay));
  }
  std::vector<Time> amounts;
  amounts.reserve(expenses.size());
  for (const Expense& expense : expenses) amounts.push_back(std::max<Time>(0, expense.time));
  deal(cost, amounts, [&](std::size_t place, Time share) {
    Delay& added = delays_.emplace_back(delay);
    added.scale(share, delay.cost);
    added.function = expenses[place].place;
  });
}

void WaitTracer::charge_team(Delay delay, Time cost) {
  constexpr Time kProbes = 16;
  Inquiry& inquiry = at_.inquiry;
  const Team& team = inquiry.team_of(delay.culprit);
  Spending seen;
  for (Time probe = 0; probe < kProbes; ++probe) {
    const Time time = delay.stretch.begin + part_of(delay.stretch.length(), 2 * probe + 1, 2 * kProbes);
    if (inquiry.doing_at(at_.deciding_lead(delay.culprit), time).part != Part::threads) continue;
    for (const Lead& lead : team.leads) {
      if (const Doing doing = inquiry.doing_at(lead, time); lead.counts && doing.part == Part::useful)
        seen.expenses.push_back({Reason::work, doing.context, 1});
    }
  }
  seen.tidy();
  delay.scale(cost, delay.cost);
  delay.votes = votes_of(seen.expenses, cost);
  if (!delay.votes.empty()) delay.reason = Reason::work;
  delays_.push_back(std::move(delay));
}

}  // namespace rankscope
