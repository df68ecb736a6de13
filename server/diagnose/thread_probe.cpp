#include "server/diagnose/thread_probe.h"

#include <map>

#include "server/diagnose/thresholds.h"

namespace rankscope {
namespace {

/// From `time`, in one direction, to the nearest rest of a thread; or as far as a bounded search gets.
Time edge_of_work(Inquiry& inquiry, const Lead& lead, Time time, bool forwards) {
  constexpr int kMostStretches = 1024;
  for (int seen = 0; seen < kMostStretches; ++seen) {
    const Stretch stretch = inquiry.reader.stretch_at(lead.track(), forwards ? time : time - 1);
    const Time next = forwards ? stretch.time.end : stretch.time.begin;
    if (part_in(inquiry.tree, lead, stretch.context) == Part::threads || std::abs(next) == kTimeLimit) break;
    time = next;
  }
  return time;
}

/// Gives a delay its votes, by function, since a worker's stack lacks the calls that lead to the parallel
/// region.
void compare_work(Investigation& at, const Lead& busy, const Lead& waiter, Interval short_way, Delay& delay) {
  const CallTree& tree = at.inquiry.tree;
  std::map<FunctionId, Time> of_waiter;
  const Spending quick = at.spending_of(waiter.track(), short_way, kTimeLimit);
  for (const Expense& expense : quick.of(Reason::work))
    of_waiter[tree.function(expense.place)] += expense.time;
  const Spending slow = at.spending_of(busy.track(), delay.stretch, kTimeLimit);
  std::vector<Expense> excess;
  Time shared = 0;
  for (Expense expense : slow.of(Reason::work)) {
    const Time own = std::exchange(of_waiter[tree.function(expense.place)], 0);
    shared += own;
    expense.time -= own;
    excess.push_back(expense);
  }
  Time locked_out = 0;
  for (const Expense& rest : slow.of(Reason::idle))
    locked_out += at.inquiry.trace.role(rest.place) == Role::lock ? rest.time : 0;
  // The thread is late because it queued for a lock, and not for having more work.
  if (locked_out > slow.total(Reason::work) - shared) {
    delay.via = Via::lock;
    return;
  }
  delay.votes = votes_of(excess, delay.cost);
  delay.in_turn = delay.in_turn && share_of(shared, slow.total(Reason::work)) < threshold::kInTurn;
}

}  // namespace

void probe_threads(Investigation& at, const Team& team, Time time, Time weight, WaitTracer& tracer,
                   std::vector<Delay>& delays) {
  Inquiry& inquiry = at.inquiry;
  std::vector<std::pair<const Lead*, Doing>> busy;
  std::vector<std::pair<const Lead*, Doing>> resting;
  for (const Lead& lead : team.leads) {
    if (!lead.counts || life_in(inquiry.trace, lead.track(), {time, time + 1}).length() == 0) continue;
    const Doing doing = inquiry.doing_at(lead, time);
    (doing.part == Part::threads ? resting : busy).emplace_back(&lead, doing);
  }
  const std::ptrdiff_t at_rest =
      team.vacancy == Part::threads ? team.width - std::ssize(busy) : std::ssize(resting);
  if (at_rest <= 0) return;
  const std::uint64_t chance = scatter(team.main(), time);
  Delay delay{.reason = Reason::idle,
              .via = Via::rest,
              .culprit = team.main(),
              .stretch = {time, time + 1},
              .cost = part_of(weight, at_rest, team.width)};
  const Lead* waiter = nullptr;
  if (!resting.empty()) {
    const auto& [lead, rest] = resting[chance % resting.size()];
    const Role role = inquiry.tree.role(rest.context, Side::host);
    waiter = lead;
    delay.waiter = rest.track;
    delay.via = role == Role::thread_barrier ? Via::thread_barrier
                : role == Role::lock         ? Via::lock
                                             : Via::rest;
    delay.stretch = life_in(inquiry.trace, rest.track, rest.time);
    if (role != Role::annotation) delay.function = delay.waits_in = inquiry.tree.role_function(rest.context);
  }
  if (!busy.empty()) {
    const auto& [lead, doing] = busy[(chance >> 32) % busy.size()];
    bool waits = false;
    if (doing.part == Part::transfer) {
      at.waits.for_each_wait(doing.track, {time, time + 1}, [&](const Dependency& dependency) {
        if (!std::exchange(waits, true)) tracer.add(dependency, delay.cost);
      });
    }
    if (waits) return;
    const Expense expense = at.expense_of(*lead, doing.context, 1);
    delay.culprit = doing.track;
    delay.reason = expense.reason == Reason::work ? Reason::thread_work : expense.reason;
    delay.function = expense.reason == Reason::work ? kNone : expense.place;
    if (waiter == nullptr) delay.stretch = life_in(inquiry.trace, doing.track, doing.time);
    if (expense.reason == Reason::work && delay.via == Via::thread_barrier &&
        inquiry.trace.track(doing.track).sampled == 0) {
      delay.in_turn = busy.size() == 1;
      const Time arrival = call_around(inquiry, waiter->track(), time).begin;
      const Time met = edge_of_work(inquiry, *waiter, arrival, false);
      delay.stretch = {met, edge_of_work(inquiry, *lead, time, true)};
      compare_work(at, *lead, *waiter, {met, arrival}, delay);
    }
    if (expense.reason == Reason::work && delay.votes.empty()) delay.votes = {{doing.context, delay.cost}};
  }
  delay.hull = delay.stretch;
  delay.lateness = delay.stretch.length();
  delays.push_back(std::move(delay));
}

}  // namespace rankscope
