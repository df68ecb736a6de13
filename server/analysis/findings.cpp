#include "server/analysis/findings.h"

#include <functional>

#include "server/analysis/thresholds.h"

namespace rankscope {
namespace {

/// With more culprits than these, the findings about one function become one.
constexpr std::size_t kMostSeparateCulprits = 2;

TrackId process_key(const Trace& trace, TrackId track) { return sibling_tracks(trace, track).front(); }

Time lost_in(std::span<const Finding> findings) {
  Time lost = 0;
  for (const Finding& finding : findings) lost = checked_sum(lost, finding.charge.lost);
  return lost;
}

/// Their sum, under the names of the costliest. Requires at least one.
Finding joined(std::vector<Finding> parts) {
  rank_findings(parts);
  Finding sum = parts.front();
  for (const Finding& part : std::span(parts).subspan(1)) {
    sum.charge.add(part.charge);
    sum.passed_on += part.passed_on;
  }
  return sum;
}

template <class KeyOf>
std::vector<std::vector<Finding>> grouped(const std::vector<Finding>& findings, KeyOf key_of) {
  std::map<decltype(key_of(findings.front())), std::vector<Finding>> by_key;
  for (const Finding& finding : findings) by_key[key_of(finding)].push_back(finding);
  std::vector<std::vector<Finding>> groups;
  groups.reserve(by_key.size());
  for (auto& [key, group] : by_key) groups.push_back(std::move(group));
  return groups;
}

/// Moves those that meet a condition out of `findings`.
std::vector<Finding> extract(std::vector<Finding>& findings,
                             const std::function<bool(const Finding&)>& condition) {
  std::vector<Finding> taken;
  std::ranges::copy_if(findings, std::back_inserter(taken), condition);
  std::erase_if(findings, condition);
  return taken;
}

/// Takes waits out of a pool, first for the imbalances that explain them, then for causes that matter by
/// themselves, and last for what is scattered.
class Weighing {
 public:
  Weighing(const Trace& trace, const Causes& causes, Interval window, const Efficiency& run)
      : trace_(trace), window_(window), capacity_(run.capacity()) {
    std::vector<Finding> own;
    for (const auto& [cause, charge] : causes.charges) {
      (cause.inherited ? inherited_ : own)
          .push_back(
              {static_cast<Finding::Kind>(cause.kind), cause.track, cause.function, cause.waits_in, charge});
    }
    fill_pool(own);
    unclaimed_ = run.waiting - lost_in(pool_);
  }

  /// Inherited waits go to the causes that matter, in proportion. A delay reaches each process only once.
  void pass_on(std::span<const Imbalance> imbalances, std::uint32_t processes) {
    const auto is_root = [&](const Finding& finding) {
      return matters(finding) ||
             std::ranges::any_of(imbalances, [&](auto& one) { return explains(one, finding); });
    };
    std::vector<Finding> roots = extract(pool_, is_root);
    const Time direct = lost_in(roots);
    const Time inherited = lost_in(inherited_);
    const auto passed =
        static_cast<Time>(std::min<__int128>(inherited, __int128{direct} * (std::max(processes, 2U) - 2)));
    std::vector<Finding> all = std::move(pool_);
    all.insert(all.end(), roots.begin(), roots.end());
    if (passed > 0) {
      for (const auto& waits : grouped(inherited_, [](const Finding& one) { return one.kind; }))
        share_out(joined(waits), part_of(passed, lost_in(waits), inherited), roots, all);
      for (Finding& wait : inherited_) wait.charge.lost -= part_of(wait.charge.lost, passed, inherited);
    }
    fill_pool(all);
  }

  void add_imbalance(const Imbalance& imbalance) {
    Finding finding{imbalance.is_straggler ? Finding::Kind::straggler : Finding::Kind::load_imbalance,
                    imbalance.track,
                    imbalance.function,
                    imbalance.waits_in,
                    {.lost = imbalance.lost, .hull = window_, .longest = {.stretch = window_}}};
    if (std::ranges::any_of(found_,
                            [&](const Finding& other) { return have_one_cause(trace_, finding, other); }))
      return;
    finding.own = imbalance.own;
    finding.median = imbalance.median;
    Time explained = 0;
    Time of_process = 0;
    for (const Finding& wait : pool_) {
      explained += explains(imbalance, wait) ? wait.charge.lost : 0;
      of_process += process_of(wait) == process_of(finding) ? wait.charge.lost : 0;
    }
    finding.measured = explained >= imbalance.lost / 2;
    // The waits tell it better if they name another function, or work that has nothing to be compared with.
    const bool incomparable = imbalance.median == 0 || imbalance.function == kNone;
    if (finding.measured ? incomparable && imbalance.is_straggler : of_process >= imbalance.lost / 2) return;
    // Work that only one process has is no fault unless somebody waits meanwhile.
    if (imbalance.median == 0 && unclaimed_ + explained < imbalance.lost / 2) return;
    const std::vector<Finding> waits =
        extract(pool_, [&](const Finding& wait) { return explains(imbalance, wait); });
    if (finding.measured && !waits.empty()) {
      const Finding sum = joined(waits);
      std::tie(finding.charge, finding.passed_on, finding.waits_in) =
          std::tie(sum.charge, sum.passed_on, sum.waits_in);
    } else {
      estimated_ += imbalance.lost - explained;
    }
    found_.push_back(finding);
  }

  void add_causes() {
    const std::vector<Finding> causes =
        extract(pool_, [&](const Finding& finding) { return matters(finding); });
    for (const auto& group :
         grouped(causes, [](const Finding& one) { return std::pair(one.function, one.kind); })) {
      if (group.size() <= kMostSeparateCulprits) {
        found_.insert(found_.end(), group.begin(), group.end());
      } else {
        found_.emplace_back(joined(group)).more_culprits = group.size() - 1;
      }
    }
  }

  void add_scattered() {
    pool_.insert(pool_.end(), inherited_.begin(), inherited_.end());
    if (estimated_ > lost_in(pool_) / 2) return;
    for (const auto& waits : grouped(pool_, [](const Finding& one) { return one.kind; })) {
      if (share_of(lost_in(waits), capacity_) < threshold::kScatteredShare) continue;
      Finding sum = joined(waits);
      sum.scattered = true;
      sum.track = costliest(waits, [&](const Finding& one) { return process_of(one); }).track;
      sum.function = costliest(waits, [](const Finding& one) { return one.function; }).function;
      sum.waits_in = costliest(waits, [](const Finding& one) { return one.waits_in; }).waits_in;
      found_.push_back(sum);
    }
  }

  std::vector<Finding> take() { return std::move(found_); }

 private:
  TrackId process_of(const Finding& finding) const { return process_key(trace_, finding.track); }

  void fill_pool(const std::vector<Finding>& waits) {
    pool_.clear();
    const auto cause_of = [&](const Finding& one) {
      return std::tuple(process_of(one), one.function, one.kind);
    };
    for (auto& group : grouped(waits, cause_of)) pool_.push_back(joined(std::move(group)));
  }

  bool explains(const Imbalance& imbalance, const Finding& wait) const {
    return imbalance.function == wait.function &&
           (!imbalance.is_straggler || process_key(trace_, imbalance.track) == process_of(wait));
  }

  bool matters(const Finding& finding) const {
    const bool markedly_late =
        share_of(finding.charge.lateness, finding.charge.stretches) >= threshold::kSlowdown;
    return share_of(finding.charge.lost, capacity_) >=
           (markedly_late ? threshold::kShare : threshold::kPlainShare);
  }

  static void share_out(const Finding& waits, Time amount, std::span<const Finding> roots,
                        std::vector<Finding>& parts) {
    const Time direct = lost_in(roots);
    for (Finding part : roots) {
      part.kind = waits.kind;
      part.waits_in = waits.waits_in;
      part.passed_on = part.charge.lost = part_of(amount, part.charge.lost, direct);
      parts.push_back(part);
    }
  }

  template <class KeyOf>
  static Finding costliest(const std::vector<Finding>& findings, KeyOf key_of) {
    const auto groups = grouped(findings, key_of);
    return joined(*std::ranges::max_element(groups, {}, lost_in));
  }

  const Trace& trace_;
  Interval window_;
  double capacity_;
  std::vector<Finding> pool_;  ///< One for each process, function and kind.
  std::vector<Finding> inherited_;
  std::vector<Finding> found_;
  Time unclaimed_ = 0;  ///< Waiting that is charged to no work.
  Time estimated_ = 0;  ///< What findings from times alone claim beyond the waits that they took.
};

}  // namespace

std::vector<Finding> weigh_evidence(const Trace& trace, const Causes& causes,
                                    std::span<const Imbalance> imbalances, Interval window,
                                    const Efficiency& run) {
  Weighing weighing(trace, causes, window, run);
  weighing.pass_on(imbalances, run.processes);
  for (const Imbalance& imbalance : imbalances) weighing.add_imbalance(imbalance);
  weighing.add_causes();
  weighing.add_scattered();
  std::vector<Finding> findings = weighing.take();
  rank_findings(findings);
  return findings;
}

std::optional<Finding> overall_imbalance(const Trace& trace, std::span<const Load> loads, Interval window,
                                         double capacity) {
  std::vector<Load> mains;
  std::ranges::copy_if(loads, std::back_inserter(mains),
                       [&](const Load& load) { return trace.track(load.track).kind() == TrackKind::main; });
  if (mains.empty()) return std::nullopt;
  const Load busiest = std::ranges::max(mains, {}, &Load::useful);
  Time lost = 0;
  std::vector<Time> useful;
  for (const Load& load : mains) {
    lost =
        checked_sum(lost, std::clamp<Time>(load.waiting - busiest.waiting, 0, busiest.useful - load.useful));
    useful.push_back(load.useful);
  }
  if (share_of(lost, capacity) < threshold::kScatteredShare) return std::nullopt;
  return Finding{.kind = Finding::Kind::load_imbalance,
                 .track = busiest.track,
                 .charge = {.lost = lost, .hull = window, .longest = {.stretch = window}},
                 .measured = false,
                 .scattered = true,
                 .own = busiest.useful,
                 .median = median_of(useful)};
}

bool have_one_cause(const Trace& trace, const Finding& a, const Finding& b) {
  return a.function == b.function && process_key(trace, a.track) == process_key(trace, b.track);
}

void rank_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(),
                           [](const Finding& finding) { return finding.charge.lost; });
}

}  // namespace rankscope
