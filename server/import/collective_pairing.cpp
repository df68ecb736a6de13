#include "server/import/collective_pairing.h"

#include <algorithm>
#include <cstdlib>

#include "common/arithmetic.h"

namespace rankscope {
namespace {

/// Wall clocks are closer than this, and a job takes longer to start again. Beyond it lies another run.
constexpr Time kMostSkew = 10'000'000'000;
/// Clocks drift apart by less than one part in this many.
constexpr Time kLeastTimePerDrift = 1000;
/// How many calls of a communicator can be under way at once, and so how far a partner is looked for.
constexpr std::ptrdiff_t kSearchReach = 8;
/// The offset is taken from this many of the first pairs: enough for a median, too few to drift.
constexpr std::size_t kOffsetSamples = 15;
/// Partners end within microseconds of each other, while iterations vary by far more. So a pairing that is
/// off by an iteration shows in its jitter, given enough pairs.
constexpr Time kTellingJitterRatio = 4;
constexpr Time kTimestampNoise = 1000;
constexpr std::size_t kPairsForJitter = 8;
/// A pairing with fewer pairs still wins if it needs this many times less skew: by chance that happens about
/// once in so many traces. Where both recordings name the same iterations, only a far rarer chance will do.
constexpr Time kTellingSkewRatio = 20;
constexpr Time kTellingSkewRatioForSameSteps = 1000;

bool synchronises(const SeriesCall& call) { return awaiting_in(call.kind) == Awaiting::all_for_all; }

Time gap_between(Time a, Time b) { return a < b ? b - a : a - b; }

class SeriesPairer {
 public:
  SeriesPairer(const Series& own, const Series& other, Grouping grouping)
      : own_(own.calls), other_(other.calls), grouping_(grouping) {}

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
    return std::abs(offset) > kMostSkew ? Pairing() : walk(shift, offset);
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

  /// Each call takes the partner that follows the last one, if it can be so, and else the nearest in time.
  Pairing walk(std::ptrdiff_t shift, std::optional<Time> offset) const {
    Pairing pairing{.partners = std::vector(own_.size(), kNone), .offset = offset.value_or(0)};
    std::vector<bool> taken(other_.size());
    std::vector<Time> residuals;
    Time ahead = pairing.offset;
    Time last_met = own_.front().time.end;
    bool in_step = grouping_ != Grouping::unknown;
    for (std::size_t i = 0; i < own_.size(); ++i) {
      const SeriesCall& call = own_[i];
      const Time drift = offset ? gap_between(call.time.end, last_met) / kLeastTimePerDrift : 0;
      const Interval time{call.time.begin + ahead, call.time.end + ahead};
      const auto overlaps = [&](std::uint32_t place) {
        return time.begin - drift <= other_[place].time.end && other_[place].time.begin <= time.end + drift;
      };
      std::uint32_t place = expected(i, shift);
      const bool is_sure = synchronises(call) ? offset && call.sequence != kNoSequence : in_step;
      if (place == kNone || taken[place] || !(is_sure || overlaps(place))) {
        place = nearest(call, time, [&](std::uint32_t one) {
          return !taken[one] &&
                 (grouping_ == Grouping::declared ? overlaps(one) : end_together(time, other_[one].time));
        });
      }
      if (synchronises(call)) in_step = place != kNone;
      if (place == kNone) continue;
      taken[place] = true;
      pairing.partners[i] = place;
      ++pairing.pairs;
      shift = place - static_cast<std::ptrdiff_t>(i);
      if (!synchronises(call)) continue;
      ahead = std::clamp(residuals.emplace_back(other_[place].time.end - call.time.end), ahead - drift,
                         ahead + drift);
      last_met = call.time.end;
    }
    judge(pairing, std::move(residuals), offset.has_value());
    return pairing;
  }

  void judge(Pairing& pairing, std::vector<Time> residuals, bool moves_clock) const {
    const std::size_t possible = std::min(own_.size(), other_.size());
    if (grouping_ == Grouping::declared) {
      pairing.is_convincing = 4 * pairing.pairs >= 3 * possible;
    } else if (moves_clock) {
      pairing.is_convincing = pairing.pairs == std::max(own_.size(), other_.size());
    } else {
      pairing.is_convincing = 10 * pairing.pairs >= 9 * possible;
    }
    if (residuals.empty()) return;
    const auto count = static_cast<Time>(residuals.size());
    for (std::size_t i = 1; i < residuals.size(); ++i)
      pairing.jitter += gap_between(residuals[i], residuals[i - 1]) / count;
    pairing.distance = std::abs(median_of(residuals));
  }

  const std::vector<SeriesCall>& own_;
  const std::vector<SeriesCall>& other_;
  Grouping grouping_;
};

/// Requires at least one. Of equals the first wins.
Pairing likeliest(std::vector<Pairing> pairings, Time telling_skew_ratio) {
  Time least_jitter = kTimeLimit;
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

Pairing pair_series(const Series& own, const Series& other, Grouping grouping) {
  if (own.calls.empty() || other.calls.empty()) return {};
  const SeriesPairer pairer(own, other, grouping);
  if (!pairer.lie_near()) return {};
  Pairing recorded = pairer.as_recorded();
  const std::ptrdiff_t surplus = std::ssize(other.calls) - std::ssize(own.calls);
  if (grouping == Grouping::unknown || (surplus == 0 && recorded.pairs == own.calls.size())) return recorded;

  std::vector<Pairing> pairings{recorded};
  const auto may_match = [](std::uint64_t a, std::uint64_t b) { return a == b || a == 0 || b == 0; };
  if (may_match(own.steps.first, other.steps.first)) pairings.push_back(pairer.shifted(0));
  if (may_match(own.steps.last, other.steps.last)) pairings.push_back(pairer.shifted(surplus));
  // Any one or two calls can be made to fit.
  if (Pairing nearby = pairer.shifted(pairer.nearest_shift()); nearby.pairs > 2)
    pairings.push_back(std::move(nearby));
  std::erase_if(pairings, [](const Pairing& pairing) { return !pairing.is_convincing; });
  if (pairings.empty()) return recorded;
  const bool has_same_steps = surplus == 0 && own.steps == other.steps && own.steps.first != 0;
  return likeliest(std::move(pairings), has_same_steps ? kTellingSkewRatioForSameSteps : kTellingSkewRatio);
}

}  // namespace rankscope
