#include "server/diagnose/estimates.h"

#include <numeric>

#include "server/diagnose/final_waits.h"
#include "server/diagnose/spending.h"
#include "server/diagnose/thresholds.h"
#include "server/model/warning_kinds.h"

namespace rankscope {
namespace {

/// So many waiters are enough to even out their noise.
constexpr std::size_t kComparedWaiters = 16;

Time work_in(const Spending& spending) {
  return spending.total(Reason::work) + spending.total(Reason::host_work);
}

std::string without_digits(std::string_view name) {
  std::string letters(name);
  std::erase_if(letters, [](char c) { return c >= '0' && c <= '9'; });
  return letters;
}

class Estimator {
 public:
  Estimator(Query& query, const Question& question, Account& account, std::vector<Delay>& delays)
      : query_(query),
        trace_(query.trace()),
        question_(question),
        account_(account),
        delays_(delays),
        at_(
            trace_, question, [&query] { query.executor().check(); }, Interval{}) {}

  void explain_calls() {
    std::map<FunctionId, Time> pools;
    for (const ProcessAccount& process : account_.processes) {
      for (const CallTime& call : process.calls) pools[call.function] += unexplained(call);
    }
    for (const auto& [function, pool] : pools) {
      if (is_worth_it(pool)) explain_call(function);
    }
  }

  /// Processes that end at different times may be unrelated programs, or have been recorded for different
  /// steps.
  void explain_early_ends() {
    const ProcessAccount& first = account_.processes.front();
    const auto name_of = [&](const ProcessAccount& process) {
      const ProcessRecord* record = trace_.find_process(process.process);
      if (record != nullptr && record->is_rank != 0) return std::string();
      return without_digits(trace_.text(record == nullptr ? trace_.track(process.main).name : record->name));
    };
    const auto is_lossy = [](const Warning& warning) {
      return WarningKind::stored(warning.kind).severity() == Severity::loss;
    };
    if (!question_.subject.time.under.is_all() || std::ranges::any_of(trace_.manifest().warnings, is_lossy))
      return;
    for (FunctionId function = 0; function < trace_.functions().size(); ++function) {
      if (trace_.role(function) == Role::step) return;
    }
    std::vector<Time> waits;
    for (const ProcessAccount& process : account_.processes) {
      const Interval window = question_.window_of(process.process);
      if (name_of(process) != name_of(first) || process.recorded == 0 ||
          share_of(process.life.begin - window.begin, window.length()) > threshold::kSlower)
        return;
      waits.push_back(window.end - process.life.end);
    }
    std::optional<Delay> delay = explain(waits, kNone);
    // Those that it never held up have lost nothing to a culprit whose waiters are known.
    const ProcessId culprit = delay ? at_.inquiry.process_of(delay->culprit) : kNone;
    Time measured = 0;
    for (const Delay& known : delays_)
      measured +=
          known.reason == Reason::work && at_.inquiry.process_of(known.culprit) == culprit ? known.cost : 0;
    if (!delay || share_of(measured, account_.recorded()) >= threshold::kPlainCause) return;
    delay->via = Via::early_end;
    delays_.push_back(std::move(*delay));
  }

 private:
  static Time unexplained(const CallTime& call) {
    return call.part == Part::startup ? call.time : call.is_blind ? call.waiting - call.explained : 0;
  }
  bool is_worth_it(Time pool) const { return share_of(pool, account_.recorded()) >= threshold::kStallShare; }

  void explain_call(FunctionId function) {
    std::vector<Time> waits;
    std::vector<CallTime*> calls;
    Time all = 0;
    for (ProcessAccount& process : account_.processes) {
      const auto found = std::ranges::find(process.calls, function, &CallTime::function);
      calls.push_back(found == process.calls.end() ? nullptr : &*found);
      waits.push_back(calls.back() == nullptr ? 0 : unexplained(*calls.back()));
      all += calls.back() == nullptr ? 0 : calls.back()->time;
    }
    const Time least = std::ranges::min(waits);
    for (Time& wait : waits) wait -= least;
    FinalWaits found;
    if (trace_.role(function) == Role::startup)
      found = follow_final_waits(query_, question_, account_, function);
    if (!found.delays.empty()) {
      waits = std::move(found.waits);
    } else if (std::optional<Delay> delay = explain(waits, function)) {
      found.delays.push_back(std::move(*delay));
    }
    const Time pool = std::accumulate(waits.begin(), waits.end(), Time{0});
    Time explained = 0;
    for (const Delay& delay : found.delays) explained += delay.cost;
    if (explained == 0) return;
    all = std::max(all, explained);
    for (std::size_t place = 0; place < calls.size(); ++place) {
      if (calls[place] != nullptr)
        calls[place]->explained += part_of(waits[place], explained, pool) + (waits[place] > 0 ? 1 : 0);
    }
    // Threads and GPUs that rest during the call do so for the same reason.
    Time alongside = 0;
    for (Delay& known : delays_) {
      if (known.via != Via::rest && known.via != Via::thread_barrier) continue;
      if (known.function != function || known.reason == Reason::idle) continue;
      alongside += known.cost;
      known.scale(all - explained, all);
      alongside -= known.cost;
    }
    for (Delay& delay : found.delays) {
      const Time direct = delay.cost - delay.inherited;
      delay.scale(explained + alongside, explained);
      delay.inherited = delay.cost - direct;
      delays_.push_back(std::move(delay));
    }
  }

  Spending spending_of(const ProcessAccount& process, Interval corrected) {
    const Time offset = question_.window_of(process.process).begin - question_.window().begin;
    const auto held = at_.inquiry.times_of(at_.inquiry.team_of(process.main),
                                           {corrected.begin + offset, corrected.end + offset});
    Spending sum;
    for (const Interval time : std::vector(held.begin(), held.end()))
      sum.subtract(at_.spending_of(process.main, time, kTimeLimit), -1);
    return sum;
  }

  /// `waits` go by process.
  std::optional<Delay> explain(const std::vector<Time>& waits, FunctionId function) {
    const Time pool = std::accumulate(waits.begin(), waits.end(), Time{0});
    if (!is_worth_it(pool)) return std::nullopt;
    std::vector<std::uint32_t> order = all_below(waits.size());
    std::erase_if(order, [&](std::uint32_t place) { return account_.processes[place].recorded == 0; });
    if (order.size() < 2) return std::nullopt;
    // Of those that hardly wait here, the others may only be waiting elsewhere.
    const Time little = std::ranges::max(waits) / 10;
    std::ranges::sort(order, {}, [&](std::uint32_t place) {
      return std::tuple(std::max(waits[place], little), -account_.processes[place].parts[Part::useful],
                        place);
    });
    const ProcessAccount& culprit = account_.processes[order.front()];
    // The usual waiters are those around the middle of the waiting, which may be few.
    std::size_t middle = 1;
    for (Time passed = 0; middle + 1 < order.size() && 2 * (passed += waits[order[middle]]) < pool;) ++middle;
    const std::size_t side = std::min({kComparedWaiters / 2, middle - 1, (order.size() - 1 - middle) / 2});
    const std::span<const std::uint32_t> usual = std::span(order).subspan(middle - side, 2 * side + 1);
    Spending excess = spending_of(culprit, question_.window());
    Time usual_wait = 0;
    for (const std::uint32_t place : usual) {
      excess.subtract(spending_of(account_.processes[place], question_.window()), std::ssize(usual));
      usual_wait += waits[place] / std::ssize(usual);
    }
    const bool is_io = excess.total(Reason::io) > std::max<Time>(0, work_in(excess));
    const Time lateness = is_io ? excess.total(Reason::io) : work_in(excess);
    const Time late = lateness / culprit.width;
    if (late <= 0 || usual_wait == 0) return std::nullopt;
    const Reason reason = is_io                                                           ? Reason::io
                          : excess.total(Reason::work) >= excess.total(Reason::host_work) ? Reason::work
                                                                                          : Reason::host_work;
    const Time cost = 2 * late >= usual_wait ? pool : part_of(pool, late, usual_wait);
    if (cost == 0) return std::nullopt;
    const ProcessAccount& waiter = account_.processes[usual[usual.size() / 2]];
    const Interval stretch = from_last_wait(waiter, narrowed(culprit, waiter));
    const Role role = trace_.role(function);
    return Delay{.reason = reason,
                 .via = role == Role::receive || role == Role::probe || completes_requests(role)
                            ? Via::late_sender
                            : Via::collective,
                 .estimated = true,
                 .culprit = at_.deciding_lead(culprit.main).track(),
                 .waiter = waiter.main,
                 .function = is_io ? std::ranges::max(excess.of(reason), {}, &Expense::time).place : kNone,
                 .waits_in = function,
                 .stretch = stretch,
                 .lateness = lateness,
                 .hull = stretch,
                 .cost = cost,
                 .votes = is_io ? std::vector<Vote>() : votes_of(excess.of(reason), cost)};
  }

  /// Both began the work when the waiter last stopped communicating, though the difference shows only at its
  /// end.
  Interval from_last_wait(const ProcessAccount& waiter, Interval stretch) {
    const Lead& lead = at_.deciding_lead(waiter.main);
    if (lead.is_compound()) return question_.window();
    const Time offset = question_.window_of(waiter.process).begin - question_.window().begin;
    bool has_worked = false;
    for (Time time = stretch.begin + offset; time > waiter.life.begin;) {
      at_.inquiry.check();
      const Doing doing = at_.inquiry.doing_at(lead, time - 1);
      if (has_worked && doing.part == Part::transfer) return {time - offset, stretch.end};
      has_worked = has_worked || doing.part == Part::useful;
      time = doing.time.begin;
    }
    return {question_.window().begin, stretch.end};
  }

  /// The shortest stretch that holds most of what the culprit worked more.
  Interval narrowed(const ProcessAccount& culprit, const ProcessAccount& waiter) {
    constexpr Time kCells = 16;
    for (Interval stretch = question_.window();;) {
      const auto edge = [&](Time cell) { return stretch.begin + part_of(stretch.length(), cell, kCells); };
      std::array<Time, kCells + 1> excess_before{};
      for (Time cell = 0; cell < kCells; ++cell) {
        const Interval time{edge(cell), edge(cell + 1)};
        excess_before[cell + 1] =
            excess_before[cell] + work_in(spending_of(culprit, time)) - work_in(spending_of(waiter, time));
      }
      Interval best = stretch;
      for (Time first = 0; first < kCells; ++first) {
        for (Time end = first + 1; end <= std::min(kCells, first + kCells / 2); ++end) {
          if (share_of(excess_before[end] - excess_before[first], excess_before[kCells]) >=
                  threshold::kCallee &&
              edge(end) - edge(first) < best.length())
            best = {edge(first), edge(end)};
        }
      }
      if (best == stretch || excess_before[kCells] <= 0 || best.length() < kCells) return stretch;
      stretch = best;
    }
  }

  Query& query_;
  const Trace& trace_;
  const Question& question_;
  Account& account_;
  std::vector<Delay>& delays_;
  Investigation at_;
};

}  // namespace

void estimate_causes(Query& query, const Question& question, Account& account, std::vector<Delay>& delays) {
  if (account.processes.size() < 2) return;
  Estimator estimator(query, question, account, delays);
  estimator.explain_calls();
  estimator.explain_early_ends();
}

}  // namespace rankscope
