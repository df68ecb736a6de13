// Waits for the work of other processes: is there more of it, or does it only come at the wrong time?
#include <fmt/core.h>

#include "server/diagnose/stalls.h"
#include "server/diagnose/thresholds.h"
#include "server/diagnose/words.h"

namespace rankscope {
namespace {

/// How the time in one suspect is spread over the processes that have any.
class Spread {
 public:
  Spread(std::span<const SuspectTimes> processes, std::size_t suspect) : processes_(processes.size()) {
    std::vector<Time> values;
    for (const SuspectTimes& process : processes) {
      if (process.in_busiest[suspect] > 0)
        values.push_back(times_[process.process] = process.in_busiest[suspect]);
    }
    if (values.empty()) return;
    median_ = median_of(values);
    for (Time& value : values) value = std::abs(value - median_);
    deviation_ = median_of(values);
  }

  Time of(ProcessId process) const { return times_.contains(process) ? times_.at(process) : 0; }
  Time median() const { return median_; }
  std::size_t workers() const { return times_.size(); }
  std::size_t processes() const { return processes_; }

  /// Whether a process spends markedly more, and enough more to account for half of a cost.
  bool explains(ProcessId process, Time cost) const {
    const Time excess = of(process) - median_;
    return share_of(excess, median_) >= threshold::kSlower &&
           2 * static_cast<double>(processes_ - 1) >= share_of(cost, excess);
  }
  bool stands_out(ProcessId process) const {
    const Time excess = of(process) - median_;
    const auto alike = static_cast<std::size_t>(std::ranges::count_if(
        times_, [&](const auto& other) { return 2 * (other.second - median_) >= excess; }));
    return static_cast<double>(excess) >= threshold::kOutlier * static_cast<double>(deviation_) &&
           alike <= threshold::kFewCulprits && (alike == 1 || 2 * alike < workers());
  }

  /// How much less than the median the processes spend that spend markedly less. Those without any count only
  /// as a minority, since otherwise they run another part of the program.
  Time shortfall() const {
    Time sum = 2 * workers() > processes_ ? static_cast<Time>(processes_ - workers()) * median_ : 0;
    for (const auto& [process, time] : times_) sum += is_light(process) ? median_ - time : 0;
    return sum;
  }
  /// How much more than the median those spend that spend markedly more.
  Time surplus() const {
    Time sum = 0;
    for (const auto& [process, time] : times_) sum += explains(process, 0) ? time - median_ : 0;
    return sum;
  }
  bool is_light(ProcessId process) const {
    return share_of(median_ - of(process), median_) >= threshold::kSlower;
  }

 private:
  std::size_t processes_;
  std::map<ProcessId, Time> times_;
  Time median_ = 0;
  Time deviation_ = 0;
};

/// Decides what the waits for one suspect are.
class ImbalanceJudge {
 public:
  ImbalanceJudge(const Evidence& evidence, Suspect suspect, const Spread& spread)
      : evidence_(evidence),
        trace_(evidence.trace),
        suspect_(suspect),
        spread_(spread),
        place_(suspect.is_all_work() ? "in many functions" : words::place(trace_, suspect.function)) {}

  bool is_straggler(ProcessId process, const Charge& charge) const {
    return evidence_.share(charge.cost) >= threshold::kPlainCause && spread_.explains(process, charge.cost) &&
           spread_.stands_out(process);
  }

  /// Takes the charges that make a finding out of `charges`. With `takes_all`, it leaves none.
  void judge(std::map<ProcessId, Charge>& charges, bool takes_all, std::vector<Finding>& findings) const {
    std::vector<Time> costs;
    costs.reserve(charges.size());
    for (const auto& [process, charge] : charges) costs.push_back(charge.cost);
    costs.resize(std::max(costs.size(), spread_.processes()));
    std::ranges::sort(costs);
    // Where all hold the others up in turn, chance gives one of them the greatest total.
    const Time usual = costs.empty() ? 0 : costs[(costs.size() - 1) / 2];
    std::erase_if(charges, [&](const auto& entry) {
      const auto& [process, charge] = entry;
      if (!is_straggler(process, charge) || charge.cost < threshold::kExceptional * usual) return false;
      findings.push_back(straggler(process, charge));
      return true;
    });
    Charge all;
    for (const auto& [process, charge] : charges) all.add(charge);
    if (all.cost == 0) return;
    Finding finding = for_all(all, charges);
    // A chain is one cause, however many functions its stages have.
    if (!takes_all && (evidence_.share(all.cost) < finding.needed_share || finding.kind == "serialisation"))
      return;
    findings.push_back(std::move(finding));
    charges.clear();
  }

 private:
  std::string name(ProcessId process, const Charge& charge) const {
    return words::process(trace_, process, charge.worst.culprit);
  }

  Finding straggler(ProcessId process, const Charge& charge) const {
    const bool is_gpu =
        trace_.track(charge.worst.culprit).side() == Side::gpu && charge.worst.reason == Reason::work;
    return {"straggler",
            process,
            suspect_.function,
            charge,
            threshold::kPlainCause,
            fmt::format("{} {}", words::capitalised((is_gpu ? "the GPU of " : "") + name(process, charge)),
                        words::spends_longer(spread_.of(process), spread_.median(), place_,
                                             is_gpu ? "GPU" : words::peers(trace_, true))),
            charge.worst.reason == Reason::host_work
                ? "Its GPU idles meanwhile, so check that host's disk, cores and loader workers, or prefetch "
                  "further ahead."
                : "If it has more data, divide the data more evenly; if not, check its host for other load, "
                  "throttling or poor pinning."};
  }

  Finding for_all(const Charge& all, const std::map<ProcessId, Charge>& charges) const {
    const auto [culprit, most] = all.main_culprit();
    const bool is_sole = 2 * most > all.cost;
    const bool is_in_turn = 2 * all.in_turn > all.cost;
    if (all.usual_via() == Via::early_end && !spread_.explains(culprit, all.cost)) {
      return imbalance(all, culprit, threshold::kCause,
                       fmt::format("{} works on {}", words::capitalised(name(culprit, all)), place_));
    }
    if (spread_.workers() == 1 && spread_.processes() > 1) return lateness(all, charges);
    const double others = static_cast<double>(spread_.processes()) - 1;
    if (spread_.explains(culprit, all.cost) ||
        (spread_.explains(culprit, 0) &&
         others * share_of(spread_.surplus(), all.cost) >= threshold::kMost)) {
      return imbalance(all, culprit, threshold::kCause,
                       fmt::format("The work {} is uneven: {} spends {} there, and the median {} {}", place_,
                                   name(culprit, all), readable_duration(spread_.of(culprit)),
                                   words::peers(trace_, true), readable_duration(spread_.median())));
    }
    // Whoever a process with little to do happens to wait for is not to blame.
    if (const ProcessId waiter = all.worst.waiter == kNone ? kNone : trace_.track(all.worst.waiter).process;
        waiter != kNone && spread_.is_light(waiter) &&
        share_of(spread_.shortfall(), all.cost - all.inherited) >= threshold::kMost) {
      return imbalance(
          all, kNone, threshold::kSpreadLoss,
          fmt::format("The work {} is uneven: {} spends just {} there, and the median {} {}", place_,
                      words::process(trace_, waiter), readable_duration(spread_.of(waiter)),
                      words::peers(trace_, true), readable_duration(spread_.median())));
    }
    const bool is_passed_on = all.usual_via() != Via::collective;
    if (is_in_turn && is_passed_on &&
        (share_of(all.chained, all.cost) >= threshold::kChained ||
         share_of(all.cost, spread_.median()) >=
             threshold::kTurns * static_cast<double>(spread_.processes()) ||
         (!is_sole && charges.size() == spread_.processes())))
      return serialisation(all, charges);
    if (is_in_turn && (is_passed_on || is_sole)) return lateness(all, charges);
    if (spread_.workers() < spread_.processes() && is_in_turn) {
      return imbalance(all, culprit, threshold::kCause,
                       fmt::format("The {} {} that work {} take longer than the rest", spread_.workers(),
                                   words::peers(trace_), place_));
    }
    if (share_of(most, all.cost) >= threshold::kMost) {
      return imbalance(all, culprit, threshold::kSpreadLoss,
                       fmt::format("The work {} is uneven from phase to phase, and {} is last most often",
                                   place_, name(culprit, all)));
    }
    Finding moving =
        imbalance(all, kNone, threshold::kSpreadLoss,
                  fmt::format("The work {} is even in all, but the slowest {} changes from step to step",
                              place_, words::peers(trace_, true)));
    moving.advice =
        "Balance each step and not only the total, or synchronise less often so that the differences even "
        "out.";
    return moving;
  }

  Finding imbalance(const Charge& all, ProcessId culprit, double needed_share, std::string what) const {
    return {"load_imbalance",
            culprit,
            suspect_.function,
            all,
            needed_share,
            std::move(what),
            "Divide this work more evenly, or hand it out as the processes become free."};
  }

  Finding serialisation(const Charge& all, const std::map<ProcessId, Charge>& charges) const {
    // The head of the chain is the first to hold another up.
    const auto head = std::ranges::min_element(charges, {}, [&](const auto& entry) {
      return evidence_.question.clocks.corrected(entry.first, entry.second.first_arrival);
    });
    return {"serialisation",
            head->first,
            suspect_.function,
            all,
            threshold::kCause,
            fmt::format("The {} have equal work {}, but take turns at it, in a chain that begins with {}",
                        words::peers(trace_), place_, name(head->first, head->second)),
            "Pass the data on in smaller pieces, or before the work that does not need it, so that the "
            "stages overlap."};
  }

  Finding lateness(const Charge& all, const std::map<ProcessId, Charge>& charges) const {
    const auto [culprit, most] = all.main_culprit();
    const auto more =
        std::ranges::count_if(charges,
                              [&, most = most](const auto& entry) { return 4 * entry.second.cost >= most; }) -
        1;
    Finding finding{"wait_at_collective",
                    culprit,
                    suspect_.function,
                    all,
                    threshold::kCause,
                    "arrive",
                    "Share this work among the processes, or move it to where the others have work too."};
    if (all.usual_via() == Via::late_sender) {
      std::tie(finding.kind, finding.what) = std::pair("late_sender", "send");
      finding.advice =
          "Send before this work if the message does not depend on it; otherwise share the work, or shorten "
          "it.";
    } else if (all.usual_via() == Via::late_receiver) {
      std::tie(finding.kind, finding.what) = std::pair("late_receiver", "receive");
      finding.advice =
          "Post the receive before this work, with MPI_Irecv, or let the senders go on with MPI_Isend.";
    }
    finding.what = fmt::format("{}{} {}{} late because of work {}", words::capitalised(name(culprit, all)),
                               more > 0 ? fmt::format(" and {} more", more) : "", finding.what,
                               more > 0 ? "" : "s", place_);
    return finding;
  }

  const Evidence& evidence_;
  const Trace& trace_;
  Suspect suspect_;
  const Spread& spread_;
  std::string place_;
};

using Divided = std::map<Suspect, std::map<ProcessId, Charge>>;

Time cost_of(const std::map<ProcessId, Charge>& charges) {
  Time cost = 0;
  for (const auto& [process, charge] : charges) cost += charge.cost;
  return cost;
}

std::map<ProcessId, Charge> sum_of(const Divided& divided) {
  std::map<ProcessId, Charge> sums;
  for (const auto& [suspect, charges] : divided) {
    for (const auto& [process, charge] : charges) sums[process].add(charge);
  }
  return sums;
}

/// A process that is slower in nearly all that it does has one fault, and not one in each function. The last
/// spread is that of all work.
void take_slow_processes(const Evidence& evidence, std::span<const Suspect> suspects,
                         std::span<const Spread> spreads, Divided& divided, std::vector<Finding>& findings) {
  const ImbalanceJudge judge(evidence, {}, spreads.back());
  for (const auto& [process, all] : sum_of(divided)) {
    if (!judge.is_straggler(process, all)) continue;
    Time slowed = 0;
    std::pair<Time, FunctionId> greatest(0, kNone);
    for (std::size_t place = 0; place + 1 < suspects.size(); ++place) {
      if (spreads[place].explains(process, 0)) slowed += spreads[place].median();
      if (const auto& charges = divided[suspects[place]]; charges.contains(process))
        greatest = std::max(greatest, {charges.at(process).cost, suspects[place].function});
    }
    if (share_of(slowed, spreads.back().median()) < threshold::kMost ||
        share_of(greatest.first, all.cost) >= threshold::kMost)
      continue;
    std::map<ProcessId, Charge> own{{process, all}};
    judge.judge(own, true, findings);
    findings.back().function = greatest.second;
    for (auto& [suspect, charges] : divided) charges.erase(process);
  }
}

}  // namespace

void detect_imbalance(const Evidence& evidence, std::vector<Finding>& findings) {
  std::vector<Delay> delays = evidence.delays_for(Reason::work);
  for (Delay& delay : evidence.delays_for(Reason::host_work)) {
    if (delay.via != Via::own) delays.push_back(std::move(delay));
  }
  const Naming naming(evidence);
  detect_stalls(evidence, naming, delays, findings);
  if (delays.empty()) return;

  auto divided = naming.divide(delays);
  std::vector<Suspect> suspects;
  Time all = 0;
  for (const auto& [suspect, charges] : divided) {
    const Time cost = cost_of(charges);
    if (!suspect.is_all_work() && evidence.share(cost) >= threshold::kPlainCause) suspects.push_back(suspect);
    all += cost;
  }
  if (evidence.share(all) < threshold::kPlainCause) return;
  suspects.emplace_back();
  std::vector<TrackId> compared = evidence.tracks;
  for (const Delay& delay : delays) compared.push_back(delay.culprit);
  const std::vector<SuspectTimes> times =
      times_of_suspects(evidence, suspects, std::move(compared), evidence.question.window());
  std::vector<Spread> spreads;
  spreads.reserve(suspects.size());
  for (std::size_t place = 0; place < suspects.size(); ++place) spreads.emplace_back(times, place);
  take_slow_processes(evidence, suspects, spreads, divided, findings);
  for (std::size_t place = 0; place + 1 < suspects.size(); ++place)
    ImbalanceJudge(evidence, suspects[place], spreads[place])
        .judge(divided[suspects[place]], false, findings);

  // What is left goes by one function only if that has most of it.
  std::map<ProcessId, Charge> rest = sum_of(divided);
  std::size_t speaker = suspects.size() - 1;
  for (std::size_t place = 0; place + 1 < suspects.size(); ++place) {
    if (share_of(cost_of(divided[suspects[place]]), cost_of(rest)) >= threshold::kMost) speaker = place;
  }
  ImbalanceJudge(evidence, suspects[speaker], spreads[speaker]).judge(rest, true, findings);
}

}  // namespace rankscope
