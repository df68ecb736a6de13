// Time in communication after all partners have arrived, and the waits that it causes.
#include <fmt/core.h>

#include "server/diagnose/slow_links.h"
#include "server/diagnose/thresholds.h"
#include "server/diagnose/words.h"

namespace rankscope {
namespace {

class TransferDetector {
 public:
  TransferDetector(const Evidence& evidence, std::vector<Finding>& findings)
      : evidence_(evidence),
        trace_(evidence.trace),
        findings_(findings),
        delays_(evidence.delays_for(Reason::transfer)) {}

  void detect() {
    for (const SlowLinks& links :
         find_slow_links(evidence_.causes.transfers, evidence_.account.processes.size(), doubts_clocks()))
      add_slow_links(links);
    add_chain();
    add_rest();
  }

 private:
  /// Messages alone bound a clock's error only by the time that they lay waiting for their receives.
  bool doubts_clocks() const { return evidence_.question.clocks.spread > 0 && trace_.collectives().empty(); }

  /// Transfer, and estimated waiting that no work explains.
  static Time unexplained(const CallTime& call) {
    if (call.part != Part::transfer) return 0;
    return std::max<Time>(0, call.time - (call.is_blind ? call.explained : call.waiting));
  }
  static Time unexplained(const ProcessAccount& process) {
    Time sum = 0;
    for (const CallTime& call : process.calls) sum += unexplained(call);
    return sum;
  }

  /// Its ends are charged with what they transfer longer than the other processes do.
  void add_slow_links(const SlowLinks& links) {
    const auto is_end = [&](ProcessId process) {
      return (process == links.process || links.partners.contains(process)) && !taken_.contains(process);
    };
    std::map<ProcessId, double> taken;
    const std::vector<Delay> own =
        evidence_.own_delays([&](const ProcessAccount& process, const CallTime& call) -> Time {
          if (!is_end(process.process) || unexplained(call) == 0) return 0;
          const double share = taken[process.process] = slow_share(process, links);
          return static_cast<Time>(share * static_cast<double>(unexplained(call)));
        });
    Finding finding{"slow_link", links.process, kNone, {}, threshold::kCause};
    const auto is_caused = [&](const Delay& delay) { return is_end(trace_.track(delay.culprit).process); };
    for (const Delay& delay : delays_) {
      if (is_caused(delay)) finding.charge.add(trace_, delay);
    }
    for (const Delay& delay : own) finding.charge.add(trace_, delay);
    if (evidence_.share(finding.charge.cost) < finding.needed_share) return;
    std::erase_if(delays_, is_caused);
    taken_.merge(taken);
    finding.what =
        fmt::format("Transfers between {} and {} take {:.1f} times as long as others of their size",
                    words::process(trace_, links.process),
                    links.partners.size() == 1 ? words::process(trace_, *links.partners.begin())
                                               : fmt::format("its {} partners", links.partners.size()),
                    share_of(links.time, links.usual));
    finding.advice =
        "Check that host's network card and settings, and that the process has a core to itself; `matrix` "
        "gives each link's rate.";
    findings_.push_back(std::move(finding));
  }

  double slow_share(const ProcessAccount& end, const SlowLinks& links) {
    if (!usual_) {
      std::vector<Time> others;
      for (const ProcessAccount& process : evidence_.account.processes) {
        if (process.process != links.process && !links.partners.contains(process.process))
          others.push_back(unexplained(process));
      }
      usual_ = others.empty() ? 0 : median_of(others);
    }
    return std::clamp(1 - share_of(*usual_, unexplained(end)), 0.0, 1 - share_of(links.usual, links.time));
  }

  /// Transfers that could run side by side wait for each other.
  void add_chain() {
    const auto is_waited_for = [&](const Delay& delay) {
      const Role role = trace_.role(delay.function);
      const bool is_one_at_a_time = role == Role::send || role == Role::synchronous_send ||
                                    role == Role::receive || role == Role::completion;
      return is_one_at_a_time && delay.via != Via::own && delay.via <= Via::collective;
    };
    Charge all;
    std::map<FunctionId, Time> functions;
    for (const Delay& delay : delays_) {
      if (!is_waited_for(delay)) continue;
      all.add(trace_, delay);
      functions[delay.function] += delay.cost;
    }
    // Where processes exchange at once, one's transfer holds up another by less than it takes itself.
    if (evidence_.share(all.cost) < threshold::kSpreadLoss || all.usual_via() == Via::collective ||
        2 * all.cost < evidence_.account.total[Part::transfer])
      return;
    ProcessId head = evidence_.sole_culprit(all);
    if (head == kNone && share_of(all.inherited, all.cost) < threshold::kChained) return;
    if (head == kNone) {
      // It begins with the partner of the first transfer that another waits for.
      const Delay& first = *std::ranges::min_element(delays_, {}, [&](const Delay& delay) {
        return std::pair(
            !is_waited_for(delay) || 4 * delay.lateness < all.worst.lateness,
            evidence_.question.clocks.corrected(trace_.track(delay.culprit).process, delay.stretch.end));
      });
      head = partner_in(first);
    }
    const FunctionId function =
        std::ranges::max_element(functions, {}, [](const auto& entry) { return entry.second; })->first;
    std::erase_if(delays_, is_waited_for);
    findings_.push_back({"serialisation", head, function, all, threshold::kSpreadLoss,
                         fmt::format("The transfers {} take turns, in a chain that begins with {}",
                                     words::place(trace_, function), words::process(trace_, head)),
                         "Start all transfers before waiting for any, with MPI_Isend and MPI_Irecv, "
                         "MPI_Sendrecv or a collective."});
  }

  /// The other end of the last message that a culprit was busy with; itself if there is none.
  ProcessId partner_in(const Delay& delay) const {
    ProcessId partner = trace_.track(delay.culprit).process;
    auto messages = merged(trace_.messages(), delay.stretch);
    while (const Message* message = messages.next()) {
      for (const auto& [own, other] :
           {std::pair(message->from, message->to), std::pair(message->to, message->from)}) {
        if (own.track == delay.culprit && own.call_begin < delay.stretch.end &&
            own.call_end > delay.stretch.begin)
          partner = other.process;
      }
    }
    return partner;
  }

  /// Whether what looks like transfer may be waiting under clocks that are apart, though nothing contradicts
  /// them.
  bool may_be_clock_error(FunctionId function) const {
    if (doubts_clocks()) return true;
    const Meaning meaning = trace_.meaning(function);
    if (!is_collective_call(meaning) || awaiting_in(meaning.collective) != Awaiting::all_for_all)
      return false;
    // Once all have arrived, the members of such a collective need about equally long.
    Interval range = kEmptyHull;
    for (const ProcessAccount& process : evidence_.account.processes) {
      const auto call = std::ranges::find(process.calls, function, &CallTime::function);
      if (call != process.calls.end()) range = hull_of(range, {unexplained(*call), unexplained(*call)});
    }
    return share_of(range.begin, range.end) < threshold::kInTurn;
  }

  void add_rest() {
    std::map<FunctionId, Time> blind;
    std::set<FunctionId> kernels;
    std::ranges::move(evidence_.own_delays([&](const ProcessAccount& process, const CallTime& call) {
      const double left = taken_.contains(process.process) ? 1 - taken_.at(process.process) : 1;
      if (process.runs_kernels) kernels.insert(call.function);
      if (call.is_blind) blind[call.function] += unexplained(call);
      return static_cast<Time>(left * static_cast<double>(unexplained(call)));
    }),
                      std::back_inserter(delays_));
    for (const auto& [function, charge] : by_function(evidence_, delays_)) {
      const bool is_on_gpu = kernels.contains(function);
      const bool is_blind = 2 * blind[function] > charge.through(Via::own);
      const std::string call = function == kNone ? "Communication" : words::function(trace_, function);
      const bool is_unsure = is_blind || may_be_clock_error(function);
      const std::string_view lateness = is_unsure ? ", and the trace cannot tell how much of that is waiting"
                                                  : ", after all partners have arrived";
      if (is_on_gpu) {
        findings_.push_back({"exposed_communication", kNone, function, charge, threshold::kSpreadLoss,
                             fmt::format("{} runs while no kernel does{}", call, lateness),
                             "Start it earlier and in pieces, so that kernels run beside it, or send less, "
                             "in a narrower type."});
      } else {
        findings_.push_back(
            {"communication", kNone, function, charge, threshold::kSpreadLoss,
             fmt::format("{} takes long{}", call, lateness),
             is_blind ? "Record a trace with its messages and collectives to see whether anyone is late."
                      : "Send less, or fewer and larger messages, or overlap the transfers with work."});
      }
    }
  }

  const Evidence& evidence_;
  const Trace& trace_;
  std::vector<Finding>& findings_;
  std::vector<Delay> delays_;
  std::map<ProcessId, double> taken_;  ///< The share of a process's transfers that slow links have.
  std::optional<Time> usual_;
};

}  // namespace

void detect_transfers(const Evidence& evidence, std::vector<Finding>& findings) {
  TransferDetector(evidence, findings).detect();
}

}  // namespace rankscope
