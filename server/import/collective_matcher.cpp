#include "server/import/collective_matcher.h"

#include <algorithm>

#include "common/intervals.h"
#include "server/base/job.h"

namespace rankscope {
namespace {

/// Where ranks meet in small groups, each may be a team. Trying all would take quadratic time, and
/// `merge_teams_by_time` joins what this misses.
constexpr std::size_t kMostTeamsTried = 32;

Interval span_of(const Series& series) {
  return {series.calls.front().time.begin, series.calls.back().time.end};
}

}  // namespace

std::vector<std::uint32_t> CollectiveMatcher::add(const Series& series, std::uint32_t rank,
                                                  std::uint32_t part) {
  const auto doubt = [](const Pairing& pairing) {
    return std::pair(!pairing.is_convincing, pairing.distance + pairing.jitter);
  };
  Team* best = nullptr;
  Pairing best_pairing;
  const bool tries_all = grouping_ == Grouping::declared || has_repeated_rank_;
  for (Team& team :
       std::span(teams_).first(tries_all ? teams_.size() : std::min(teams_.size(), kMostTeamsTried))) {
    const auto holder = team.parts_of_ranks.find(rank);
    if (rank != kNone && holder != team.parts_of_ranks.end() && holder->second != part) {
      has_repeated_rank_ = true;
      has_replicas_ = has_replicas_ || overlap_of(span_of(series), span_of(team.series)).length() > 0;
      continue;
    }
    Pairing pairing = pair_series(series, team.series, grouping_);
    const bool fits = pairing.is_convincing || (grouping_ == Grouping::declared && pairing.pairs > 0);
    if (!fits || (best != nullptr && doubt(best_pairing) <= doubt(pairing))) continue;
    best = &team;
    best_pairing = std::move(pairing);
  }
  if (best == nullptr) {
    best = &teams_.emplace_back(Team{{.steps = series.steps}});
    best_pairing.partners.assign(series.calls.size(), kNone);
  }
  best->parts_of_ranks[rank] = part;
  return join(*best, series, best_pairing);
}

std::vector<std::uint32_t> CollectiveMatcher::join(Team& team, const Series& series, const Pairing& pairing) {
  ++team.size;
  std::vector<std::uint32_t> numbers;
  std::vector<std::pair<SeriesCall, std::uint32_t>> added;
  for (SeriesCall call : series.calls) {
    if (const std::uint32_t partner = pairing.partners[numbers.size()]; partner != kNone) {
      Meeting& meeting = meetings_[numbers.emplace_back(team.numbers[partner])];
      meeting = {
          {std::max(meeting.shared.begin, call.time.begin), std::min(meeting.shared.end, call.time.end)},
          meeting.members + 1};
      if (grouping_ != Grouping::declared && pairing.offset == 0 &&
          awaiting_in(call.kind) == Awaiting::all_for_all) {
        SeriesCall& known = team.series.calls[partner];
        known.shared = overlap_of(known.shared, call.time);
      }
      continue;
    }
    numbers.push_back(static_cast<std::uint32_t>(meetings_.size()));
    meetings_.push_back({call.time, 1});
    call.time = {call.time.begin + pairing.offset, call.time.end + pairing.offset};
    added.emplace_back(call, numbers.back());
  }
  if (added.empty()) return numbers;

  const auto new_count = std::ssize(added);
  for (std::size_t i = 0; i < team.numbers.size(); ++i)
    added.emplace_back(team.series.calls[i], team.numbers[i]);
  std::ranges::inplace_merge(added, added.begin() + new_count, {},
                             [](const auto& entry) { return entry.first.time.begin; });
  team.series.calls.clear();
  team.numbers.clear();
  for (const auto& [call, number] : added) {
    team.series.calls.push_back(call);
    team.numbers.push_back(number);
  }
  return numbers;
}

/// Processes that meet in small groups at times may also all meet at others.
void CollectiveMatcher::merge_teams_by_time(Outcome& outcome) {
  struct Entry {
    const SeriesCall* call;
    std::uint32_t number;
  };
  std::vector<Entry> entries;
  for (const Team& team : teams_) {
    for (std::size_t i = 0; i < team.numbers.size(); ++i)
      entries.push_back({&team.series.calls[i], team.numbers[i]});
  }
  std::ranges::sort(entries, {}, [&](Entry entry) {
    return std::tuple(entry.call->kind, meetings_[entry.number].shared.end, entry.number);
  });
  // A cluster is a range of entries. Its first entry has its meeting and all of this; its last knows the
  // first.
  struct Cluster {
    std::size_t first;
    std::size_t last;
    std::size_t open_from;  ///< It may grow back to here before it holds two calls of one team.
  };
  std::vector<Cluster> clusters;
  std::vector<std::size_t> after_latest(teams_.size());
  std::vector<std::pair<Time, std::size_t>> seams;  // The gap before an entry, and that entry.
  for (std::size_t i = 0; i < entries.size(); ++i) {
    clusters.push_back(
        {i, i, std::exchange(after_latest[outcome.identities[entries[i].number].team], i + 1)});
    if (i > 0)
      seams.emplace_back(
          meetings_[entries[i].number].shared.end - meetings_[entries[i - 1].number].shared.end, i);
  }
  // Nearest ends first, so that a long wait has found the arrival that ended it before it meets a stranger.
  std::ranges::sort(seams);
  for (const auto& [gap, place] : seams) {
    Cluster& left = clusters[clusters[place - 1].first];
    const Cluster right = clusters[place];
    Meeting& whole = meetings_[entries[left.first].number];
    Meeting& own = meetings_[entries[place].number];
    if (right.open_from > left.first || !agree(*entries[left.first].call, *entries[place].call) ||
        !end_together(whole.shared, own.shared))
      continue;
    whole.shared.begin = std::max(whole.shared.begin, own.shared.begin);
    whole.members += std::exchange(own.members, 0);
    left.last = right.last;
    left.open_from = std::max(left.open_from, right.open_from);
    clusters[right.last].first = left.first;
  }
  for (std::size_t i = 1; i < entries.size(); ++i) {
    if (meetings_[entries[i].number].members > 0) continue;
    if (outcome.leaders.empty()) outcome.leaders = all_below(meetings_.size());
    outcome.leaders[entries[i].number] = outcome.leaders[entries[i - 1].number];
  }
}

CollectiveMatcher::Outcome CollectiveMatcher::finish() {
  Outcome outcome{std::vector<Identity>(meetings_.size()), static_cast<std::uint32_t>(teams_.size())};
  for (std::uint32_t number = 0; const Team& team : teams_) {
    const std::vector<SeriesCall>& calls = team.series.calls;
    const bool is_numbered =
        calls.back().sequence != kNoSequence &&
        std::ranges::adjacent_find(calls, std::greater_equal(), &SeriesCall::sequence) == calls.end();
    for (std::size_t i = 0; i < calls.size(); ++i)
      outcome.identities[team.numbers[i]] = {number, is_numbered ? calls[i].sequence : i};
    ++number;
  }
  if (grouping_ != Grouping::declared && !has_replicas_ && teams_.size() > 1) merge_teams_by_time(outcome);

  // Of a declared group, all are expected unless their ranks show that there are several recordings.
  std::uint32_t expected = teams_.size() > 1 ? 2 : 1;
  if (grouping_ == Grouping::declared && !has_repeated_rank_) {
    expected = 0;
    for (const Team& team : teams_) expected += team.size;
  }
  for (const Team& team : teams_) {
    for (const std::uint32_t number : team.numbers) {
      const auto [shared, members] = meetings_[number];
      if (members == 0 || members >= std::max(team.size, has_repeated_rank_ ? 1 : expected)) continue;
      ++outcome.incomplete;
      outcome.first_incomplete = std::min(outcome.first_incomplete, shared.begin);
    }
  }
  return outcome;
}

}  // namespace rankscope
