#include "server/import/collective_pairing.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "common/arithmetic.h"
#include "server/import/rhythm.h"

namespace rankscope {
namespace {

/// Clocks drift apart by less than one part in this many.
constexpr Time kLeastTimePerDrift = 1000;
/// How many calls of a communicator can be under way at once, and so how far a partner is looked for.
constexpr std::ptrdiff_t kSearchReach = 8;
/// The offset is taken from this many of the first pairs: enough for a median, too few to drift.
constexpr std::size_t kOffsetSamples = 15;
/// Partners end within microseconds of each other, while iterations vary by far more. So a pairing that is
/// off by an iteration shows in its jitter, given enough pairs.
constexpr Time kTellingJitterRatio = 4;
constexpr std::size_t kPairsForJitter = 8;
/// Partners' ends are seldom this many times farther apart than usual.
constexpr Time kOutlierRatio = 8;

bool synchronises(const SeriesCall& call) { return awaiting_in(call.kind) == Awaiting::all_for_all; }

bool is_nearly_all(std::size_t some, std::size_t all) { return 10 * some >= 9 * all; }

/// Whether a false lies between two trues.
bool has_hole(const std::vector<bool>& flags) {
  const auto after_first_run = std::find(std::find(flags.begin(), flags.end(), true), flags.end(), false);
  return std::find(after_first_run, flags.end(), true) != flags.end();
}

CollectiveKind usual_synchronising_kind(const std::vector<SeriesCall>& calls) {
  std::array<std::size_t, static_cast<int>(CollectiveKind::other) + 1> counts{};
  for (const SeriesCall& call : calls)
    counts.at(static_cast<std::size_t>(call.kind)) += synchronises(call) ? 1 : 0;
  return static_cast<CollectiveKind>(std::ranges::max_element(counts) - counts.begin());
}

/// The calls of one kind.
struct Releases {
  Releases(const std::vector<SeriesCall>& calls, CollectiveKind kind) {
    for (std::size_t place = 0; place < calls.size(); ++place) {
      if (calls[place].kind != kind) continue;
      places.push_back(static_cast<std::ptrdiff_t>(place));
      ends.push_back(calls[place].time.end);
    }
  }
  /// How many end while the others were recorded, on whose clock these are `offset` later.
  std::size_t count_beside(const Releases& others, Time offset) const {
    return std::ranges::count_if(ends, [&](Time end) {
      return others.ends.front() <= end + offset && end + offset <= others.ends.back();
    });
  }

  std::vector<std::ptrdiff_t> places;
  std::vector<Time> ends;
};

/// How much later the other's clock is at some instant of the own, and how far off that may be.
struct ClockGuess {
  Time offset;
  Time at;
  Time slack;
};

class SeriesPairer {
 public:
  SeriesPairer(const Series& own, const Series& other, Grouping grouping)
      : own_(own.calls),
        other_(other.calls),
        grouping_(grouping),
        begin_alike_(own.steps.first == other.steps.first && own.steps.first != 0),
        begin_apart_(own.steps.first != other.steps.first && own.steps.first != 0 && other.steps.first != 0) {
  }

  bool is_numbered() const {
    return own_.front().sequence != kNoSequence && other_.front().sequence != kNoSequence;
  }

  /// The place of the other's call minus that of the own one, for a pair that ends nearest in time.
  std::ptrdiff_t nearest_shift() const {
    auto call =
        std::ranges::find_if(own_, [&](auto& one) { return one.time.end >= other_.front().time.begin; });
    if (call == own_.end()) --call;
    if (const auto firm = std::find_if(call, own_.end(), synchronises); firm != own_.end()) call = firm;
    const std::uint32_t place = nearest(*call, call->time, [](std::uint32_t) { return true; });
    return place == kNone ? 0 : place - (call - own_.begin());
  }

  Pairing as_recorded() const { return walk(nearest_shift(), std::nullopt); }

  /// With the clock offset that this shift implies, unless no clock is that wrong.
  Pairing shifted(std::ptrdiff_t shift) const {
    std::vector<Time> residuals;
    for (std::size_t i = 0; i < own_.size() && residuals.size() < kOffsetSamples; ++i) {
      const std::uint32_t place = expected(i, shift);
      if (place != kNone && synchronises(own_[i]))
        residuals.push_back(other_[place].time.end - own_[i].time.end);
    }
    const Time offset = residuals.empty() ? 0 : median_of(residuals);
    if (std::abs(offset) > kMostSkew) return {};
    Time spread = 0;
    for (const Time residual : residuals) spread = std::max(spread, gap_between(residual, offset));
    // Groups that only meet at about the same times have no steady offset either.
    if (grouping_ != Grouping::declared && std::abs(offset) < spread / 2) return {};
    return walk(shift,
                ClockGuess{offset, own_.front().time.end, grouping_ == Grouping::declared ? 0 : spread});
  }

  /// With the offset that the spacing of the ends shows. The recordings may then have few calls in common.
  Pairing by_rhythm() const {
    const CollectiveKind kind = usual_synchronising_kind(own_);
    const Releases own(own_, kind);
    const Releases other(other_, kind);
    const auto rhythm = find_shared_rhythm(own.ends, other.ends);
    // One iteration can be spaced much like another.
    if (!rhythm || (begin_apart_ && rhythm->own == rhythm->other)) return {};
    Pairing pairing = walk(other.places[rhythm->other] - own.places[rhythm->own],
                           ClockGuess{rhythm->offset, own.ends[rhythm->own], 0});
    const std::size_t possible = std::max(rhythm->count, std::min(own.count_beside(other, rhythm->offset),
                                                                  other.count_beside(own, -rhythm->offset)));
    pairing.is_convincing = grouping_ == Grouping::declared ? is_most(pairing.together, possible)
                                                            : is_nearly_all(pairing.together, possible);
    return pairing;
  }

  /// Long waits overlap by chance. The more skew a pairing needs, the closer its ends must be.
  bool is_vouched_for_by_ends(const Pairing& pairing) const {
    const bool lie_apart =
        own_.back().time.end < other_.front().time.begin || other_.back().time.end < own_.front().time.begin;
    return is_numbered() || is_most(lie_apart ? pairing.tight : pairing.together, pairing.meetings);
  }

  bool lie_near() const {
    return own_.front().time.begin - kMostSkew <= other_.back().time.end &&
           other_.front().time.begin - kMostSkew <= own_.back().time.end;
  }

 private:
  std::uint32_t expected(std::size_t own, std::ptrdiff_t shift) const {
    const SeriesCall& call = own_[own];
    std::size_t place = own + shift;
    if (call.sequence != kNoSequence && other_.front().sequence != kNoSequence)
      place = std::ranges::lower_bound(other_, call.sequence, {}, &SeriesCall::sequence) - other_.begin();
    return place < other_.size() && agree(call, other_[place]) ? static_cast<std::uint32_t>(place) : kNone;
  }

  /// Of the calls that agree with `call` and that `accept` takes, the one whose end is nearest to that of
  /// `time`.
  template <class Accept>
  std::uint32_t nearest(const SeriesCall& call, Interval time, Accept accept) const {
    const auto after =
        std::ranges::upper_bound(other_, time.end, {}, [](const SeriesCall& one) { return one.time.begin; }) -
        other_.begin();
    const auto distance = [&](std::uint32_t place) { return gap_between(other_[place].time.end, time.end); };
    std::uint32_t best = kNone;
    for (auto place = static_cast<std::uint32_t>(std::max<std::ptrdiff_t>(after - kSearchReach, 0));
         place < std::min(after + kSearchReach, std::ssize(other_)); ++place) {
      if (agree(call, other_[place]) && accept(place) && (best == kNone || distance(place) < distance(best)))
        best = place;
    }
    return best;
  }

  /// Whether the call before or after one of the two ends tightly with the other, and so is its partner.
  bool has_rival(std::size_t own, std::size_t other, Time ahead) const {
    const auto meet = [&](std::size_t a, std::size_t b) {
      return a < own_.size() && b < other_.size() && agree(own_[a], other_[b]) &&
             end_tightly({own_[a].time.begin + ahead, own_[a].time.end + ahead}, other_[b].time);
    };
    return meet(own + 1, other) || meet(own, other + 1) || meet(own - 1, other) || meet(own, other - 1);
  }

  /// Each call takes the partner that follows the last one, if it can be so, and else the nearest in time.
  Pairing walk(std::ptrdiff_t shift, std::optional<ClockGuess> clock) const {
    Pairing pairing{.partners = std::vector(own_.size(), kNone), .offset = clock ? clock->offset : 0};
    std::vector<bool> taken(other_.size());
    std::vector<Time> residuals;
    Time ahead = pairing.offset;
    Time last_met = clock ? clock->at : 0;
    bool in_step = grouping_ != Grouping::unknown;
    for (std::size_t i = 0; i < own_.size(); ++i) {
      const SeriesCall& call = own_[i];
      const Time drift = clock ? gap_between(call.time.end, last_met) / kLeastTimePerDrift : 0;
      const Interval time{call.time.begin + ahead, call.time.end + ahead};
      const auto overlaps = [&](std::uint32_t place) {
        const Time slack = clock ? drift + clock->slack : 0;
        const SeriesCall& one = other_[place];
        return time.begin - slack <= std::min(one.time.end, one.shared.end) &&
               std::max(one.time.begin, one.shared.begin) <= time.end + slack;
      };
      const auto fits = [&](std::uint32_t place) {
        return overlaps(place) && (end_together(time, other_[place].time) || !has_rival(i, place, ahead));
      };
      std::uint32_t place = expected(i, shift);
      const bool is_sure = synchronises(call) ? clock && call.sequence != kNoSequence : in_step;
      if (place == kNone || taken[place] || !(is_sure || fits(place))) {
        place = nearest(call, time, [&](std::uint32_t one) {
          return !taken[one] && fits(one) &&
                 (grouping_ == Grouping::declared || end_together(time, other_[one].time));
        });
      }
      if (synchronises(call)) in_step = place != kNone;
      if (place == kNone) continue;
      taken[place] = true;
      pairing.partners[i] = place;
      ++pairing.pairs;
      shift = place - static_cast<std::ptrdiff_t>(i);
      if (!synchronises(call)) continue;
      ++pairing.meetings;
      pairing.together += end_together(time, other_[place].time) ? 1 : 0;
      pairing.tight += end_tightly(time, other_[place].time) ? 1 : 0;
      ahead = std::clamp(residuals.emplace_back(other_[place].time.end - call.time.end), ahead - drift,
                         ahead + drift);
      last_met = call.time.end;
    }
    if (grouping_ != Grouping::declared && !clock && has_hole(taken)) part_strangers(pairing);
    judge(pairing, std::move(residuals), clock.has_value());
    return pairing;
  }

  /// If both made calls without the other, they are in different groups at times, and may also have
  /// overlapped by chance. Such pairs end much farther apart than the others.
  void part_strangers(Pairing& pairing) const {
    std::vector<bool> is_paired;
    std::vector<Time> gaps;
    const auto gap_of = [&](std::size_t i) {
      return gap_between(own_[i].time.end, other_[pairing.partners[i]].time.end);
    };
    for (std::size_t i = 0; i < own_.size(); ++i) {
      is_paired.push_back(pairing.partners[i] != kNone);
      if (is_paired.back() && synchronises(own_[i])) gaps.push_back(gap_of(i));
    }
    if (gaps.empty() || !has_hole(is_paired)) return;
    const Time usual = median_of(gaps) + kTimestampNoise;
    for (std::size_t i = 0; i < own_.size(); ++i) {
      if (!is_paired[i] || !synchronises(own_[i]) || gap_of(i) / kOutlierRatio <= usual) continue;
      pairing.partners[i] = kNone;
      --pairing.pairs;
    }
  }

  /// The fewer of the two sides' calls while both were recorded.
  std::size_t calls_in_common_time() const {
    const Interval common{std::max(own_.front().time.begin, other_.front().time.begin),
                          std::min(own_.back().time.end, other_.back().time.end)};
    const auto is_inside = [&](const SeriesCall& call) {
      return call.time.end >= common.begin && call.time.begin <= common.end;
    };
    return std::min(std::ranges::count_if(own_, is_inside), std::ranges::count_if(other_, is_inside));
  }

  void judge(Pairing& pairing, std::vector<Time> residuals, bool moves_clock) const {
    const std::size_t possible = std::min(own_.size(), other_.size());
    if (grouping_ == Grouping::declared) {
      pairing.is_convincing = is_most(pairing.pairs, possible);
    } else if (moves_clock) {
      pairing.is_convincing = pairing.pairs == std::max(own_.size(), other_.size());
    } else {
      pairing.is_convincing = is_nearly_all(pairing.pairs, possible);
    }
    // Recordings of different iterations have only some calls in common. Any one or two may fit by chance.
    if (!pairing.is_convincing && !moves_clock && !begin_alike_ && pairing.meetings > 2 &&
        is_most(pairing.together, pairing.meetings))
      pairing.is_convincing = is_nearly_all(pairing.pairs, calls_in_common_time());
    if (residuals.empty()) return;
    const auto count = static_cast<Time>(residuals.size());
    for (std::size_t i = 1; i < residuals.size(); ++i)
      pairing.jitter += gap_between(residuals[i], residuals[i - 1]) / count;
    pairing.distance = std::abs(median_of(residuals));
  }

  const std::vector<SeriesCall>& own_;
  const std::vector<SeriesCall>& other_;
  Grouping grouping_;
  // By the names of their first iterations; without names, neither.
  bool begin_alike_;
  bool begin_apart_;
};

/// Requires at least one. Of equals the first wins.
Pairing likeliest(std::vector<Pairing> pairings, Time least_jitter, Time telling_skew_ratio) {
  for (const Pairing& pairing : pairings) {
    if (pairing.pairs >= kPairsForJitter) least_jitter = std::min(least_jitter, pairing.jitter);
  }
  std::erase_if(pairings, [&](const Pairing& pairing) {
    return (pairing.jitter - kTimestampNoise) / kTellingJitterRatio > least_jitter;
  });
  Pairing& fullest = *std::ranges::max_element(
      pairings, {}, [](const Pairing& pairing) { return std::pair(pairing.pairs, -pairing.distance); });
  Pairing& nearest = *std::ranges::min_element(pairings, {}, &Pairing::distance);
  return std::move(nearest.distance < fullest.distance / telling_skew_ratio ? nearest : fullest);
}

}  // namespace

bool agree(const SeriesCall& a, const SeriesCall& b) {
  const bool has_one_size = a.kind == CollectiveKind::allreduce || a.kind == CollectiveKind::allgather ||
                            a.kind == CollectiveKind::reduce_scatter || a.kind == CollectiveKind::reduce ||
                            a.kind == CollectiveKind::bcast;
  return a.kind == b.kind && (!has_one_size || a.bytes == b.bytes || a.bytes == 0 || b.bytes == 0) &&
         (a.sequence == b.sequence || a.sequence == kNoSequence || b.sequence == kNoSequence);
}

bool end_together(Interval a, Interval b) {
  return gap_between(a.end, b.end) <= std::min(a.end, b.end) - std::max(a.begin, b.begin);
}

bool end_tightly(Interval a, Interval b) {
  return gap_between(a.end, b.end) <= (std::min(a.end, b.end) - std::max(a.begin, b.begin)) / kTightRatio;
}

Pairing pair_series(const Series& own, const Series& other, Grouping grouping) {
  if (own.calls.empty() || other.calls.empty()) return {};
  const SeriesPairer pairer(own, other, grouping);
  if (!pairer.lie_near()) return {};
  Pairing recorded = pairer.as_recorded();
  const std::ptrdiff_t surplus = std::ssize(other.calls) - std::ssize(own.calls);
  if (grouping == Grouping::unknown || (surplus == 0 && recorded.pairs == own.calls.size())) return recorded;

  std::vector<Pairing> pairings;
  const auto add_shifted = [&](std::ptrdiff_t shift, std::uint64_t step, std::uint64_t others_step) {
    if (step != others_step && step != 0 && others_step != 0) return;
    Pairing pairing = pairer.shifted(shift);
    if ((step != 0 && others_step != 0) || pairer.is_vouched_for_by_ends(pairing))
      pairings.push_back(std::move(pairing));
  };
  add_shifted(0, own.steps.first, other.steps.first);
  add_shifted(surplus, own.steps.last, other.steps.last);
  // Any one or two calls can be made to fit.
  if (Pairing nearby = pairer.shifted(pairer.nearest_shift());
      nearby.pairs > 2 && pairer.is_vouched_for_by_ends(nearby))
    pairings.push_back(std::move(nearby));
  std::erase_if(pairings, [](const Pairing& pairing) { return !pairing.is_convincing; });
  // Those that often end together as recorded may share only some of their groups, which no skew explains.
  const bool meet_at_times = grouping == Grouping::presumed && 2 * recorded.pairs >= own.calls.size() &&
                             is_most(recorded.together, recorded.meetings);
  if (recorded.is_convincing || meet_at_times) pairings.insert(pairings.begin(), recorded);

  Time least_jitter = kTimeLimit;
  if (Pairing rhythmic = pairer.by_rhythm(); rhythmic.is_convincing)
    least_jitter = pairings.emplace_back(std::move(rhythmic)).jitter;
  if (pairings.empty())
    return pairer.is_numbered() || is_most(recorded.tight, recorded.meetings) ? recorded : Pairing();
  const bool has_same_steps = surplus == 0 && own.steps == other.steps && own.steps.first != 0;
  return likeliest(std::move(pairings), least_jitter,
                   has_same_steps ? kTellingSkewRatioForSameSteps : kTellingSkewRatio);
}

}  // namespace rankscope
