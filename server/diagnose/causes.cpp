#include "server/diagnose/causes.h"

#include "server/diagnose/thread_probe.h"
#include "server/diagnose/thresholds.h"
#include "server/query/fold.h"

namespace rankscope {
namespace {

/// About this many waits are followed, and this many instants of threads looked at. A cause with a tenth of
/// the loss then gets 800 of them, which puts its cost within 4 %; a trace with fewer waits is explained
/// whole.
constexpr Time kSamples = 1 << 13;
constexpr std::uint64_t kSampledTransfers = 1 << 16;

struct CausePlan {
  Question question;
  Interval range;  ///< Holds every process's window, and the ends of the calls that those cut.
  bool explains = false;
  bool uses_waits = true;
  Time grain = 0;
  std::uint64_t transfers_per_sample = 1;
  std::vector<TrackId> resting;  ///< The main threads of the processes whose threads rest,
  std::vector<TrackId> idling;   ///< and whose GPUs idle.

  auto fields() {
    return std::tie(question, range, explains, uses_waits, grain, transfers_per_sample, resting, idling);
  }
};

void add_idling(Delay& sum, const Delay& more) {
  const Delay& worse =
      std::tie(more.lateness, more.stretch.begin) > std::tie(sum.lateness, sum.stretch.begin) ? more : sum;
  const auto [cost, hull] =
      std::pair(sum.cost + more.cost, sum.cost == 0 ? more.hull : hull_of(sum.hull, more.hull));
  sum = Delay(sum.cost == 0 ? more : worse);
  std::tie(sum.cost, sum.hull) = std::pair(cost, hull);
}

struct CauseSum {
  MatchedCalls matched;
  std::vector<Delay> of_waits;
  std::vector<Delay> of_threads;
  std::map<std::pair<TrackId, std::pair<Reason, FunctionId>>, Delay> of_gpus;
  std::vector<TimedTransfer> transfers;

  void merge(CauseSum&& more) {
    matched.merge(std::move(more.matched));
    std::ranges::move(more.of_waits, std::back_inserter(of_waits));
    std::ranges::move(more.of_threads, std::back_inserter(of_threads));
    for (const auto& [key, delay] : more.of_gpus) add_idling(of_gpus[key], delay);
    std::ranges::copy(more.transfers, std::back_inserter(transfers));
  }
  auto fields() { return std::tie(matched, of_waits, of_threads, of_gpus, transfers); }
};

class SliceExaminer {
 public:
  SliceExaminer(Investigation& at, const CausePlan& plan, std::uint32_t number, CauseSum& sum)
      : at_(at),
        inquiry_(at.inquiry),
        plan_(plan),
        number_(number),
        earliest_(number - std::min(number, kSlicesBack)),
        sum_(sum),
        tracer_(at, plan.grain, earliest_, sum.of_waits) {}

  void examine() {
    if (plan_.uses_waits) {
      const auto slice = at_.waits.slice(number_);
      for (TrackId track = 0; !slice->all.empty() && track < inquiry_.trace.track_count(); ++track) {
        if (!slice->of(track).empty() && plan_.question.subject.places(kNone, track))
          add_waits(track, slice->of(track));
      }
    }
    for (const TrackId main : plan_.idling) add_gaps(inquiry_.team_of(main));
    tracer_.finish();
    add_probes();
  }

 private:
  void add_waits(TrackId track, std::span<const Dependency> dependencies) {
    const Team& team = inquiry_.team_of(track);
    const Lead* lead = team.lead_of(track);
    if (lead == nullptr || !lead->counts) return;
    const auto times =
        inquiry_.times_of(team, {std::min(dependencies.front().call.begin, dependencies.front().wait.begin),
                                 dependencies.back().call.end});
    MatchedCalls::Times* latest = nullptr;
    FunctionId latest_function = kNone;
    const auto times_in = [&](FunctionId function) -> MatchedCalls::Times& {
      if (latest == nullptr || function != latest_function)
        latest = &sum_.matched.times[{lead->track(), function}];
      latest_function = function;
      return *latest;
    };
    Time lost = 0;
    const std::function add_call = [&](FunctionId function, Time time) { times_in(function).time += time; };
    const std::function add_wait = [&](FunctionId function, Time time) {
      times_in(function).waiting += time;
      lost += time;
    };
    for (std::size_t place = 0; place < dependencies.size(); ++place) {
      const Dependency& dependency = dependencies[place];
      const bool is_first = place == 0 || dependencies[place - 1].call.end != dependency.call.end;
      const Interval reach = hull_of(dependency.call, dependency.wait);
      lost = 0;
      auto time = std::ranges::upper_bound(times, reach.begin, {}, &Interval::end);
      if (time == times.end() || time->begin >= reach.end) continue;
      for (; time != times.end() && time->begin < reach.end; ++time) {
        if (is_first)
          at_.waits.for_each_exposed(dependency, *lead, overlap_of(dependency.call, *time), add_call);
        at_.waits.for_each_exposed(dependency, *lead, overlap_of(dependency.wait, *time), add_wait);
      }
      if (!plan_.explains) continue;
      if (lost > 0) tracer_.add(dependency, lost / team.width);
      if (dependency.transfer > 0 &&
          scatter(track, dependency.partner_call.begin + dependency.partner) % plan_.transfers_per_sample ==
              0) {
        const bool is_last =
            place + 1 == dependencies.size() || dependencies[place + 1].call.end != dependency.call.end;
        sum_.transfers.push_back(timed_transfer(dependency, !is_first || !is_last));
      }
    }
  }

  TimedTransfer timed_transfer(const Dependency& receive, bool shares_call) {
    // No MPI buffers a message of this size unasked, so a blocking send lasts as long as its transfer.
    constexpr std::uint64_t kNeverEager = 1 << 19;
    TimedTransfer timed{inquiry_.process_of(receive.partner), inquiry_.process_of(receive.track),
                        receive.bytes, receive.transfer, shares_call};
    if (!shares_call || receive.bytes < kNeverEager) return timed;
    const ContextId sending = inquiry_.reader.stretch_at(receive.partner, receive.partner_call.begin).context;
    const Role role = inquiry_.tree.role(sending, Side::host);
    const Time sent = inquiry_.clocks.convert(timed.sender, timed.receiver, receive.partner_call.end);
    const Time sooner = receive.call.end - sent;
    if ((role == Role::send || role == Role::synchronous_send) && sooner < timed.time) {
      timed.time -= std::max<Time>(sooner, 0);
      timed.shares_call = false;
    }
    return timed;
  }

  void add_gaps(const Team& team) {
    const std::span<const Interval> held = inquiry_.times_of(team, plan_.question.slice(number_));
    const std::vector<Interval> times(held.begin(), held.end());
    for (const Lead& lead : team.leads) {
      if (!lead.counts) continue;
      for (const Interval time : times)
        at_.gaps.sweep(
            team, lead, time, [](const Doing&) {},
            [&](const Idling& idling) { add_gap(team, lead, idling); });
    }
  }

  void add_gap(const Team& team, const Lead& device, const Idling& idling) {
    Expense expense = at_.expense_of(idling);
    const Lead* host =
        expense.reason == Reason::transfer && plan_.uses_waits ? team.lead_of(idling.host) : nullptr;
    if (host != nullptr) {
      at_.waits.for_each_wait(idling.host, idling.time, [&](const Dependency& dependency) {
        const Time lost = std::min(at_.waits.lost_in(dependency, *host, idling.time), expense.time);
        tracer_.add(dependency, lost / team.width);
        expense.time -= lost;
      });
    }
    const FunctionId function =
        goes_by_context(expense.reason) ? inquiry_.tree.function(expense.place) : expense.place;
    if (expense.time < team.width) return;
    add_idling(sum_.of_gpus[{device.track(), {expense.reason, function}}],
               {.reason = expense.reason,
                .culprit = idling.host == kNone ? device.track() : idling.host,
                .waiter = device.track(),
                .function = function,
                .stretch = idling.time,
                .lateness = expense.time,
                .hull = idling.time,
                .cost = expense.time / team.width});
  }

  /// The windows of all processes are laid end to end, and chance picks one instant in each of equal parts of
  /// that.
  void add_probes() {
    const Time length = plan_.question.window().length();
    const __int128 whole = __int128{length} * plan_.resting.size();
    const auto probes = static_cast<Time>(std::min<__int128>(kSamples, whole));
    WaitTracer tracer(at_, plan_.grain, earliest_, sum_.of_threads);
    for (Time probe = 0; probe < probes; ++probe) {
      const __int128 begin = whole * probe / probes;
      const auto weight = static_cast<Time>(whole * (probe + 1) / probes - begin);
      const __int128 place = begin + scatter(probe, 0) % weight;
      const TrackId main = plan_.resting[static_cast<std::size_t>(place / length)];
      const Time time =
          plan_.question.window_of(inquiry_.process_of(main)).begin + static_cast<Time>(place % length);
      if (!plan_.question.slice(number_).contains(time)) continue;
      inquiry_.check();
      const Team& team = inquiry_.team_of(main);
      if (!inquiry_.times_of(team, {time, time + 1}).empty())
        probe_threads(at_, team, time, weight, tracer, sum_.of_threads);
    }
    tracer.finish();
  }

  Investigation& at_;
  Inquiry& inquiry_;
  const CausePlan& plan_;
  std::uint32_t number_;
  std::uint32_t earliest_;
  CauseSum& sum_;
  WaitTracer tracer_;
};

const Fold<CausePlan, CauseSum> kCauses("causes", [](const Trace& trace, const CausePlan& plan,
                                                     std::span<const Item> runs, CauseSum& sum,
                                                     Worker& worker) {
  const Interval wanted = !plan.uses_waits ? Interval{} : plan.explains ? Interval::everything() : plan.range;
  Investigation at(
      trace, plan.question, [&] { worker.check(); }, wanted);
  for (const Item run : runs) {
    for (const std::uint32_t number : slices_in(plan.question, run.id, plan.range))
      SliceExaminer(at, plan, number, sum).examine();
  }
});

CausePlan plan_for(const Trace& trace, const Question& question, const Account& account) {
  CausePlan plan{question, {question.window().begin - question.clocks.spread, question.window().end}};
  plan.uses_waits = are_waits_usable(trace, question.clocks);
  for (const ProcessAccount& process : account.processes)
    plan.range.end = std::max(plan.range.end, process.last_call_end + 1);
  return plan;
}

CauseSum run_plan(Query& query, const CausePlan& plan) {
  return kCauses.run(query, plan, runs_over(plan.question, plan.range), "following waits");
}

Time mean_of(const ProcessAccount& process, Part part) {
  Time sum = 0;
  for (const LeadAccount& lead : process.leads) sum += lead.parts[part] / process.width;
  return sum;
}

}  // namespace

bool are_waits_usable(const Trace& trace, const ProcessClocks& clocks) {
  const EventCounts& counts = trace.manifest().counts;
  return share_of(clocks.left, counts.messages + counts.collectives) <= threshold::kContradicted;
}

Account account_of(Query& query, const Question& question, const std::vector<TrackId>& mains) {
  Account account = measure_account(query, question, mains);
  settle_account(query.trace(), question, run_plan(query, plan_for(query.trace(), question, account)).matched,
                 account);
  return account;
}

Causes find_causes(Query& query, const Question& question, Account& account) {
  const Trace& trace = query.trace();
  CausePlan plan = plan_for(trace, question, account);
  plan.explains = true;
  Time communication = 0;
  for (const ProcessAccount& process : account.processes) {
    communication =
        checked_sum(communication, mean_of(process, Part::transfer) + mean_of(process, Part::gpu_idle));
    if (process.runs_kernels) plan.idling.push_back(process.main);
    if (!process.runs_kernels && (process.leads.size() > 1 || mean_of(process, Part::threads) > 0))
      plan.resting.push_back(process.main);
  }
  const EventCounts& counts = trace.manifest().counts;
  if (counts.messages + counts.collectives * trace.manifest().processes > kSamples)
    plan.grain = communication / kSamples;
  const double seen = std::min(1.0, share_of(question.window().length(), trace.manifest().focus.length()));
  plan.transfers_per_sample =
      static_cast<std::uint64_t>(seen * static_cast<double>(counts.messages)) / kSampledTransfers + 1;

  CauseSum sum = run_plan(query, plan);
  settle_account(trace, question, sum.matched, account);
  Causes causes{std::move(sum.of_waits), std::move(sum.transfers)};
  Time probed = 0;
  for (const Delay& delay : sum.of_threads) probed += delay.cost;
  for (Delay& delay : sum.of_threads) {
    if (probed == 0) break;
    delay.scale(account.total[Part::threads], probed);
    causes.delays.push_back(std::move(delay));
  }
  for (auto& [key, delay] : sum.of_gpus) causes.delays.push_back(std::move(delay));
  std::erase_if(causes.delays, [](const Delay& delay) { return delay.cost == 0; });
  std::ranges::sort(causes.delays, {}, &Delay::key);
  std::ranges::sort(causes.transfers);
  return causes;
}

}  // namespace rankscope
