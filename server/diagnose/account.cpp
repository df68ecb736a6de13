#include "server/diagnose/account.h"

#include <numeric>

#include "server/dependencies/waits.h"
#include "server/query/fold.h"
#include "server/store/track_totals.h"

namespace rankscope {
namespace {

class ProcessMeter {
 public:
  ProcessMeter(Inquiry& inquiry, TrackId main) : inquiry_(inquiry), team_(inquiry.team_of(main)) {}

  ProcessAccount measure() && {
    const std::span<const Interval> times = inquiry_.times_of(team_);
    ProcessAccount account{team_.main(), team_.process, team_.width, team_.runs_kernels, team_.vacancy};
    if (!times.empty()) account.life = {times.front().begin, times.back().end};
    for (const Interval time : times) account.recorded += time.length();
    for (const Lead& lead : team_.leads) {
      if (lead.counts) account.leads.push_back({lead.track(), measure(lead, times)});
    }
    for (const auto& [call, time] : calls_) account.calls.push_back({call.first, call.second, time});
    account.last_call_end = inquiry_.trace.messages().empty() && inquiry_.trace.collectives().empty()
                                ? account.life.end
                                : last_call_end(inquiry_, team_);
    return account;
  }

 private:
  Parts measure(const Lead& lead, std::span<const Interval> times) {
    const Trace& trace = inquiry_.trace;
    auto& totals = thread_scratch<TotalsAccumulator>(trace, trace.tree().size());
    totals.take();  // Not empty if its last use was cancelled.
    Time lived = 0;
    for (Interval time : times) {
      if (lead.kind != Lead::Kind::device) time = life_in(trace, lead.track(), time);
      lived += time.length();
      if (lead.is_compound()) {
        inquiry_.sweep(lead, time, [&](const Doing& doing) {
          totals.add({doing.context, doing.time.length(), 0});
        });
      } else {
        add_track_totals(trace, lead.track(), time, totals, inquiry_.check);
      }
    }
    Parts parts;
    for (const ContextTotal& total : totals.take()) {
      const Part part = part_in(inquiry_.tree, lead, total.context);
      parts[part] += total.time;
      if (part == Part::useful || part == Part::threads || part == Part::gpu_idle) continue;
      calls_[{part, lead.kind == Lead::Kind::device ? inquiry_.tree.function(total.context)
                                                    : inquiry_.tree.role_function(total.context)}] +=
          total.time;
    }
    parts[part_in(inquiry_.tree, lead, kIdle)] += lived - parts.sum();
    return parts;
  }

  Inquiry& inquiry_;
  const Team& team_;
  std::map<std::pair<Part, FunctionId>, Time> calls_;
};

const Fold<Question, ByPlace<ProcessAccount>> kAccounts(
    "account", [](const Trace& trace, const Question& question, std::span<const Item> mains,
                  ByPlace<ProcessAccount>& accounts, Worker& worker) {
      Inquiry inquiry(trace, question, [&] { worker.check(); });
      for (const Item main : mains) accounts.add(main, ProcessMeter(inquiry, main.id).measure());
    });

/// Whether the trace would show a partner for a call with this role, had the tracer recorded it all.
bool lacks_partners(const Trace& trace, const CallTime& call, Time matched) {
  switch (communicating_role(trace.meaning(call.function))) {
    case Role::start_send:
    case Role::start_synchronous_send:
    case Role::start_receive:
    case Role::buffered_send:
      return false;
    case Role::send:
    case Role::synchronous_send:
    case Role::completion:
    case Role::batch_completion:
    case Role::poll:
    case Role::probe:
      // These have a dependency only where they receive or wait.
      return matched == 0 && (trace.manifest().counts.messages == 0 || !trace.unreceived_sends().empty());
    default:
      // The one that all waited for may be among the ranks that the trace lacks.
      return matched < call.time / 2 ||
             std::ranges::any_of(trace.manifest().warnings,
                                 [](const Warning& one) { return one.kind == "missing_ranks"; });
  }
}

void settle_matched(const Trace& trace, const MatchedCalls& matched, ProcessAccount& account) {
  std::map<FunctionId, MatchedCalls::Times> functions;
  for (LeadAccount& lead : account.leads) {
    for (auto next = matched.times.lower_bound({lead.track, 0});
         next != matched.times.end() && next->first.first == lead.track; ++next) {
      const Time waiting = std::min(next->second.waiting, lead.parts[Part::transfer]);
      lead.parts[Part::waiting] += waiting;
      lead.parts[Part::transfer] -= waiting;
      functions[next->first.second].time += next->second.time;
      functions[next->first.second].waiting += waiting;
    }
  }
  // A library's own messages are of functions below the call that the account knows.
  Time unplaced = 0;
  for (const auto& [function, times] : functions) unplaced += times.waiting;
  for (CallTime& call : account.calls) {
    if (call.part != Part::transfer) continue;
    unplaced -= call.waiting = std::min(functions[call.function].waiting, call.time);
    call.is_blind = lacks_partners(trace, call, functions[call.function].time);
  }
  for (CallTime& call : account.calls) {
    if (const Time more = std::min(unplaced, call.time - call.waiting);
        call.part == Part::transfer && more > 0) {
      call.waiting += more;
      call.is_blind = false;
      unplaced -= more;
    }
    call.time /= account.width;
    call.waiting /= account.width;
  }
}

/// Whoever spends least in a call has waited least. So that much is taken for transfer, and the rest for
/// waiting.
void estimate_waiting(Account& account) {
  Time longest = 0;
  for (const ProcessAccount& process : account.processes) longest = std::max(longest, process.recorded);
  const auto is_comparable = [&](const ProcessAccount& process) { return process.recorded >= longest / 2; };
  const auto comparable = std::ranges::count_if(account.processes, is_comparable);
  std::map<FunctionId, std::pair<Time, std::ptrdiff_t>> least;
  for (const ProcessAccount& process : account.processes) {
    for (const CallTime& call : process.calls) {
      if (call.part != Part::transfer || !is_comparable(process)) continue;
      auto& [time, callers] = least.try_emplace(call.function, kTimeLimit, 0).first->second;
      time = std::min(time, call.time - call.waiting);
      ++callers;
    }
  }
  for (ProcessAccount& process : account.processes) {
    Time estimated = 0;
    for (CallTime& call : process.calls) {
      if (!call.is_blind) continue;
      const auto [time, callers] = least[call.function];
      const Time more = std::max<Time>(0, call.time - call.waiting - (callers == comparable ? time : 0));
      // What was measured has its own causes.
      call.explained = call.waiting;
      call.waiting += more;
      estimated += more * process.width;
    }
    for (LeadAccount& lead : process.leads) {
      const Time moved = std::min(estimated, lead.parts[Part::transfer]);
      lead.parts[Part::transfer] -= moved;
      lead.parts[Part::waiting] += moved;
      estimated -= moved;
    }
  }
}

}  // namespace

Time Parts::sum() const { return std::accumulate(times.begin(), times.end(), Time{0}, checked_sum); }

std::string_view part_name(Part part) {
  constexpr std::array<std::string_view, kPartCount> kNames = {
      "useful", "waiting", "transfer", "threads", "gpu_idle", "copy", "io", "startup", "unknown"};
  return kNames.at(static_cast<std::size_t>(part));
}

void MatchedCalls::merge(MatchedCalls&& more) {
  for (const auto& [key, added] : more.times) {
    Times& sum = times[key];
    sum = {sum.time + added.time, sum.waiting + added.waiting};
  }
}

Account measure_account(Query& query, const Question& question, const std::vector<TrackId>& mains) {
  return {kAccounts.run(query, question, mains, "accounting").in_order(mains.size())};
}

void settle_account(const Trace& trace, const Question& question, const MatchedCalls& matched,
                    Account& account) {
  for (ProcessAccount& process : account.processes) settle_matched(trace, matched, process);
  estimate_waiting(account);
  for (ProcessAccount& process : account.processes) {
    const Time unrecorded =
        question.subject.time.under.is_all() ? question.window().length() - process.recorded : 0;
    const auto fill_up = [&](Parts& parts) {
      parts[process.vacancy] += process.recorded - parts.sum();
      parts[Part::unknown] += unrecorded;
    };
    for (std::size_t part = 0; part < kPartCount; ++part) {
      __int128 sum = 0;
      for (const LeadAccount& lead : process.leads) sum += lead.parts.times[part];
      process.parts.times[part] = static_cast<Time>(sum / process.width);
    }
    fill_up(process.parts);
    for (LeadAccount& lead : process.leads) fill_up(lead.parts);
    for (std::size_t part = 0; part < kPartCount; ++part)
      account.total.times[part] = checked_sum(account.total.times[part], process.parts.times[part]);
  }
}

}  // namespace rankscope
