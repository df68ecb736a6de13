#include "server/analysis/imbalance.h"

#include <cmath>
#include <map>

#include "common/ascii.h"
#include "server/analysis/meetings.h"
#include "server/analysis/thresholds.h"

namespace rankscope {
namespace {

/// Medians are those of an even sample of this many peers.
constexpr std::size_t kSampledPeers = 63;
constexpr std::size_t kFunctionsPerPeer = 3;
/// More than these are no stragglers, but an uneven division of work.
constexpr std::size_t kMostStragglers = 3;
/// A thread that does this many times more of something than the median one has another job.
constexpr Time kAnotherJob = 20;
constexpr std::size_t kMostGroups = 16;
constexpr std::size_t kMostFunctions = 24;
/// Turns a median absolute deviation into the standard deviation of a normal distribution.
constexpr double kDeviationsPerMad = 1.4826;

/// A thread, or all GPU streams of a process under the number of the first.
struct Peer {
  TrackId track = kNone;
  Time useful = 0;
  Time process_waiting = 0;  ///< Of all tracks of its process, since a GPU or a helper may wait for it.
};

bool is_of_rank(const Trace& trace, TrackId track) {
  const ProcessRecord* process = trace.find_process(trace.track(track).process);
  return process != nullptr && process->is_rank != 0;
}

/// Tracks that are no ranks and never wait may be of unrelated programs, like a browser's, so only their
/// names can show that they share a job.
std::vector<std::vector<Peer>> peer_groups(const Trace& trace, std::span<const Load> loads) {
  std::map<TrackId, Time> waiting;
  for (const Load& load : loads) waiting[sibling_tracks(trace, load.track).front()] += load.waiting;
  const bool any_waits = std::ranges::any_of(loads, [](const Load& load) { return load.waiting > 0; });
  std::map<std::tuple<TrackKind, ContextId, std::string>, std::vector<Peer>> by_role;
  for (const Load& load : loads) {
    const TrackKind kind = trace.track(load.track).kind();
    if ((kind == TrackKind::main ? load.useful + load.waiting : load.useful) == 0) continue;
    const TrackId first = sibling_tracks(trace, load.track).front();
    const bool goes_by_name = !any_waits && kind != TrackKind::gpu && !is_of_rank(trace, load.track);
    const std::string_view name = goes_by_name ? trace.text(trace.track(load.track).name) : "";
    std::vector<Peer>& group = by_role[{kind, load.role, letters_of(name)}];
    if (kind != TrackKind::gpu || group.empty() || group.back().track < first)
      group.push_back({load.track, 0, waiting[first]});
    group.back().useful += load.useful;
  }
  std::vector<std::vector<Peer>> groups;
  for (auto& [role, group] : by_role) {
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(groups, std::greater(), [](const std::vector<Peer>& group) {
    return std::ranges::max(group, {}, &Peer::useful).useful;
  });
  groups.resize(std::min(groups.size(), kMostGroups));
  return groups;
}

Times peer_times(const Trace& trace, const Subject& subject, TrackId peer, const Worker& worker) {
  if (trace.track(peer).kind() != TrackKind::gpu) return times_in_scope(trace, peer, subject.time, worker);
  std::vector<Item> streams;
  for (const TrackId track : sibling_tracks(trace, peer)) {
    if (trace.track(track).kind() == TrackKind::gpu && subject.places(kNone, track))
      streams.push_back({track, 0});
  }
  return totals_of(trace, streams, subject.time, worker);
}

const Fold<Subject, ByPlace<Times>> kPeerTimes("peer times", [](const Trace& trace, const Subject& subject,
                                                                std::span<const Item> peers,
                                                                ByPlace<Times>& times, Worker& worker) {
  for (const Item peer : peers) times.add(peer, peer_times(trace, subject, peer.id, worker));
});

struct Baseline {
  Subject subject;
  Times usual;
  Time least_excess = 0;

  auto fields() { return std::tie(subject, usual, least_excess); }
};

struct Suspect {
  Work work;
  Time time = 0;
  TrackId track = kNone;
};

struct Survey {
  std::vector<Suspect> suspects;
  Times sum;  ///< Of all peers.

  void merge(Survey&& more) {
    suspects.insert(suspects.end(), more.suspects.begin(), more.suspects.end());
    sum = merge_totals(sum, more.sum);
  }
  auto fields() { return std::tie(suspects, sum); }
};

const Fold<Baseline, Survey> kSurvey("survey", [](const Trace& trace, const Baseline& baseline,
                                                  std::span<const Item> peers, Survey& survey,
                                                  Worker& worker) {
  for (const Item peer : peers) {
    const Times times = peer_times(trace, baseline.subject, peer.id, worker);
    survey.sum = merge_totals(survey.sum, times);
    for (const Excess& excess : blame(trace, times, baseline.usual, kFunctionsPerPeer)) {
      if (excess.time >= baseline.least_excess && trace.role(excess.work.function) != Role::step)
        survey.suspects.push_back({excess.work, time_in(trace.tree(), times, excess.work), peer.id});
    }
  }
});

Times mean_of(Times sum, std::size_t count) {
  for (ContextTotal& total : sum) total.time /= static_cast<Time>(count);
  return sum;
}

/// Compares the members of one group.
class GroupComparison {
 public:
  GroupComparison(Query& query, const Subject& subject, std::vector<Peer> peers, Time runtime)
      : query_(query), trace_(query.trace()), subject_(subject), peers_(std::move(peers)), runtime_(runtime) {
    std::vector<TrackId> tracks(peers_.size());
    std::ranges::transform(peers_, tracks.begin(), &Peer::track);
    processes_ = first_of_each_process(trace_, tracks).size();
    sampled_ = even_sample(tracks, kSampledPeers);
    samples_ = kPeerTimes.run(query, subject, sampled_).in_order(sampled_.size());
    Times sum;
    for (const Times& times : samples_) sum = merge_totals(sum, times);
    const auto least = std::max<Time>(1, std::llround(static_cast<double>(runtime) * threshold::kShare / 2));
    survey_ = kSurvey.run(query, {subject, mean_of(sum, samples_.size()), least}, tracks, "comparing");
  }

  void add_imbalances(std::vector<Imbalance>& found) {
    std::map<Work, std::vector<Suspect>> by_work;
    std::ranges::sort(survey_.suspects, {},
                      [](const Suspect& one) { return std::pair(-one.time, one.track); });
    for (const Suspect& suspect : survey_.suspects) {
      if (by_work.size() < kMostFunctions || by_work.contains(suspect.work))
        by_work[suspect.work].push_back(suspect);
    }
    for (const auto& [work, suspects] : by_work) judge(work, suspects, found);
  }

 private:
  struct Spread {
    Time median = 0;
    double deviation = 0;
  };

  /// `suspects` are slowest first.
  void judge(Work work, std::span<const Suspect> suspects, std::vector<Imbalance>& found) {
    const Suspect& slowest = suspects.front();
    const Spread spread = spread_without(slowest.track, work);
    if (spread.median < slowest.time / kAnotherJob && !runs_one_program(slowest.track)) return;
    const auto exceeds = [&](const Suspect& suspect, double deviation) {
      const auto excess = static_cast<double>(suspect.time - spread.median);
      return excess >= threshold::kSlowdown * static_cast<double>(spread.median) &&
             excess > threshold::kDeviations * std::max(deviation, sampling_error(suspect));
    };
    if (!exceeds(slowest, 0)) return;
    const auto outliers = static_cast<std::size_t>(std::ranges::count_if(
        suspects, [&](const Suspect& suspect) { return exceeds(suspect, spread.deviation); }));
    const bool stand_out = outliers > 0 && outliers <= kMostStragglers;

    const Time lost = lost_to(slowest);
    const double share = share_of(lost, runtime_) / static_cast<double>(peers_.size());
    if (share < (stand_out ? threshold::kShare : threshold::kPlainShare)) return;
    const auto named = suspects.first(stand_out ? outliers : 1);
    Time excesses = 0;
    for (const Suspect& suspect : named) excesses += suspect.time - spread.median;
    for (const Suspect& suspect : named) {
      found.push_back({suspect.track, work.function, stand_out, suspect.time, spread.median,
                       part_of(in_process_time(lost), suspect.time - spread.median, excesses),
                       where_peers_wait(suspect.track)});
    }
  }

  /// Ranks do, and so do their GPUs. Threads and other processes may have different jobs.
  bool runs_one_program(TrackId track) const {
    return is_of_rank(trace_, track) && trace_.track(track).kind() != TrackKind::thread;
  }

  Spread spread_without(TrackId left_out, Work work) const {
    std::vector<Time> times;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      if (sampled_[i] != left_out) times.push_back(time_in(trace_.tree(), samples_[i], work));
    }
    const Time median = median_of(times);
    for (Time& time : times) time = std::abs(time - median);
    return {median, kDeviationsPerMad * static_cast<double>(median_of(times))};
  }

  /// The standard deviation of a time that was counted in samples.
  double sampling_error(const Suspect& suspect) const {
    if (trace_.track(suspect.track).sampled == 0) return 0;
    const TrackLayout& layout = trace_.layout(suspect.track);
    const double period = share_of(layout.end - layout.begin, layout.steps);
    const double share = std::min(share_of(suspect.time, runtime_), 1.0);
    return std::max(period, std::sqrt(period * static_cast<double>(suspect.time) * (1 - share)));
  }

  /// Peers that have other work meanwhile, and neither rest nor wait more, lose nothing.
  Time lost_to(const Suspect& suspect) const {
    const Peer& slow = *std::ranges::lower_bound(peers_, suspect.track, {}, &Peer::track);
    Time lost = -time_in(trace_.tree(), survey_.sum, suspect.work);
    Time resting = 0;
    Time waiting = 0;
    for (const Peer& peer : peers_) {
      lost = checked_sum(lost, suspect.time);
      resting = checked_sum(resting, slow.useful - peer.useful);
      waiting = checked_sum(waiting, peer.process_waiting - slow.process_waiting);
    }
    const Time possible = std::max(resting, waiting);
    return possible < lost / 2 ? possible : lost;
  }

  /// So that a loss among many threads ranks fairly with one among their processes.
  Time in_process_time(Time lost) const {
    return processes_ == 1 ? lost
                           : part_of(lost, static_cast<Time>(processes_), static_cast<Time>(peers_.size()));
  }

  FunctionId where_peers_wait(TrackId slow) const {
    const CallTree& tree = trace_.tree();
    std::map<FunctionId, Time> more;
    const auto add = [&](const Times& times, Time sign) {
      for (const ContextTotal& total : times) {
        ContextId call = total.context;
        if (!tree.waiting(call)) continue;
        while (tree.waiting(tree.parent(call))) call = tree.parent(call);
        more[tree.function(call)] += sign * total.time;
      }
    };
    add(mean_of(survey_.sum, peers_.size()), 1);
    add(kPeerTimes.run(query_, subject_, {slow}).in_order(1).front(), -1);
    const auto most = std::ranges::max_element(more, {}, [](const auto& entry) { return entry.second; });
    return most == more.end() || most->second <= 0 ? kNone : most->first;
  }

  Query& query_;
  const Trace& trace_;
  const Subject& subject_;
  std::vector<Peer> peers_;
  Time runtime_;
  std::size_t processes_ = 0;
  std::vector<TrackId> sampled_;
  std::vector<Times> samples_;
  Survey survey_;
};

}  // namespace

std::vector<Imbalance> find_imbalances(Query& query, const Subject& subject, std::span<const Load> loads,
                                       Time runtime) {
  std::vector<Imbalance> found;
  for (std::vector<Peer>& group : peer_groups(query.trace(), loads))
    GroupComparison(query, subject, std::move(group), runtime).add_imbalances(found);
  std::ranges::stable_sort(found, std::greater(), &Imbalance::lost);
  return found;
}

}  // namespace rankscope
