#include "server/diagnose/spending.h"

namespace rankscope {

Time Spending::total(Reason reason) const {
  Time sum = 0;
  for (const Expense& expense : of(reason)) sum += expense.time;
  return sum;
}

Time Spending::waiting() const {
  Time sum = 0;
  for (const auto& [dependency, time] : waits) sum += time;
  return sum;
}

std::span<const Expense> Spending::of(Reason reason) const {
  const auto range = std::ranges::equal_range(expenses, reason, {}, &Expense::reason);
  return {range.begin(), range.end()};
}

void Spending::tidy() {
  std::ranges::sort(expenses, {}, [](const Expense& one) { return std::pair(one.reason, one.place); });
  std::size_t kept = 0;
  for (const Expense& expense : expenses) {
    if (kept > 0 && expenses[kept - 1].reason == expense.reason &&
        expenses[kept - 1].place == expense.place) {
      expenses[kept - 1].time += expense.time;
    } else {
      expenses[kept++] = expense;
    }
  }
  expenses.resize(kept);
}

void Spending::subtract(const Spending& other, Time divisor) {
  for (const Expense& expense : other.expenses)
    expenses.push_back({expense.reason, expense.place, -expense.time / divisor});
  tidy();
}

std::vector<Vote> votes_of(std::span<const Expense> excess, Time cost) {
  // The greatest are enough to see which function they lie under.
  constexpr std::size_t kMostVotes = 32;
  std::vector<Vote> votes;
  for (const Expense& expense : excess) votes.push_back({expense.place, expense.time});
  if (votes.size() > kMostVotes) {
    std::ranges::nth_element(votes, votes.begin() + kMostVotes, {},
                             [](Vote vote) { return std::pair(-std::abs(vote.time), vote.context); });
    votes.resize(kMostVotes);
    votes.shrink_to_fit();
  }
  Time positive = 0;
  for (const Vote vote : votes) positive += std::max<Time>(vote.time, 0);
  if (positive == 0) return {};
  for (Vote& vote : votes)
    vote.time = static_cast<Time>(__int128{std::max(vote.time, -positive)} * cost / positive);
  return votes;
}

const Lead& Investigation::deciding_lead(TrackId track) {
  const Team& team = inquiry.team_of(track);
  const Lead* own = team.lead_of(track);
  if (own != nullptr && (own->counts || !team.runs_kernels)) return *own;
  return *std::ranges::find_if(team.leads, &Lead::counts);
}

Expense Investigation::expense_of(const Idling& idling) const {
  using Cause = Idling::Cause;
  const CallTree& tree = inquiry.tree;
  const Time time = idling.time.length();
  if (idling.cause == Cause::latency) return {Reason::launching, kNone, time};
  if (idling.host == kNone) return {Reason::queued, kNone, time};
  const ContextId named = gaps.recognisable(idling.context);
  if (idling.cause == Cause::launching) return {Reason::launching, tree.function(named), time};
  if (idling.cause == Cause::host_sync) return {Reason::host_sync, tree.function(named), time};
  const Role role = tree.role(idling.context, Side::host);
  if (role == Role::startup) return {Reason::startup, tree.role_function(idling.context), time};
  if (involves_other_processes(role)) return {Reason::transfer, tree.role_function(idling.context), time};
  // The host waits for work that the trace lacks, or that runs on another GPU.
  if (role == Role::gpu_synchronisation) return {Reason::queued, kNone, time};
  return {Reason::host_work, named, time};
}

Expense Investigation::expense_of(const Lead& lead, ContextId context, Time time) const {
  const CallTree& tree = inquiry.tree;
  const FunctionId function =
      lead.kind == Lead::Kind::device ? tree.function(context) : tree.role_function(context);
  switch (part_in(tree, lead, context)) {
    case Part::transfer:
      return {Reason::transfer, function, time};
    case Part::threads:
      return {Reason::idle, function, time};
    case Part::copy:
      return {Reason::copy, function, time};
    case Part::io:
      return {Reason::io, function, time};
    case Part::startup:
      return {Reason::startup, function, time};
    default:
      return {Reason::work, context, time};
  }
}

Spending Investigation::spending_of(TrackId track, Interval time, Time horizon) {
  const Trace& trace = inquiry.trace;
  const Team& team = inquiry.team_of(track);
  const Lead& lead = deciding_lead(track);
  Spending spending;
  const auto add_waits = [&](const Lead& waiting, TrackId on, Interval range) {
    const Interval seen = overlap_of(range, {horizon, kTimeLimit});
    waits.for_each_wait(on, seen, [&](const Dependency& dependency) {
      Time lost = 0;
      waits.for_each_exposed(dependency, waiting, overlap_of(dependency.wait, seen),
                             [&](FunctionId function, Time part) {
                               part = static_cast<Time>(__int128{part} * range.length() / seen.length());
                               spending.expenses.push_back({Reason::transfer, function, -part});
                               lost += part;
                             });
      if (lost > 0) spending.waits.emplace_back(dependency, lost);
    });
  };

  const Time first =
      team.record.empty() ? time.end : std::clamp(team.record.front().begin, time.begin, time.end);
  if (first > time.begin) spending.expenses.push_back({Reason::startup, kNone, first - time.begin});
  time.begin = first;
  auto& totals = thread_scratch<TotalsAccumulator>(trace, trace.tree().size());
  totals.take();  // Not empty if its last use was cancelled.
  const auto add_doing = [&](const Doing& doing) { totals.add({doing.context, doing.time.length(), 0}); };
  Time outside = time.length();
  if (lead.kind == Lead::Kind::device) {
    outside = 0;
    gaps.sweep(team, lead, time, add_doing, [&](const Idling& idling) {
      const Expense& expense = spending.expenses.emplace_back(expense_of(idling));
      const Lead* host = expense.reason == Reason::transfer ? team.lead_of(idling.host) : nullptr;
      if (host != nullptr) add_waits(*host, idling.host, idling.time);
    });
  } else if (lead.is_compound()) {
    inquiry.sweep(lead, time, add_doing);
  } else {
    inquiry.reader.add_times(lead.track(), time, totals);
  }
  for (const ContextTotal& total : totals.take()) {
    spending.expenses.push_back(expense_of(lead, total.context, total.time));
    outside -= total.time;
  }
  if (outside > 0) spending.expenses.push_back(expense_of(lead, kIdle, outside));
  for (const TrackId own : lead.tracks) add_waits(lead, own, time);
  spending.tidy();
  return spending;
}

std::uint64_t scatter(std::uint64_t a, std::uint64_t b) {
  // The finaliser of SplitMix64.
  std::uint64_t bits = (a + 1) * 0x9e3779b97f4a7c15 + b;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace rankscope
