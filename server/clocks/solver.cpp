#include "server/clocks/solver.h"

#include <array>
#include <map>
#include <numeric>
#include <queue>
#include <utility>

#include "server/clocks/clock_line.h"

namespace rankscope {
namespace {

/// The drifts that are allowed, as shares of the time, in one attempt after another. Drift could excuse
/// almost anything in a short trace, so offsets come first.
constexpr std::array<SlopeLimits, 4> kDriftAttempts = {{{1e-3, 0}, {0, 0}, {1e-3, 1e-3}, {1e-2, 1e-2}}};
/// Nanoseconds that rounding two errors may cost.
constexpr double kRoundingMargin = 3;

using Lines = std::vector<ClockLine>;
using Clocks = std::vector<std::uint32_t>;

/// A precedence with its times as places in the clocks' spans.
struct Constraint {
  std::uint32_t from;
  std::uint32_t to;
  double from_place;
  double to_place;
  double delay;

  /// Negative if it is broken.
  double room(const Lines& lines) const {
    return delay - lines[to].at(to_place) + lines[from].at(from_place);
  }
  std::uint32_t peer_of(std::uint32_t clock) const { return clock == from ? to : from; }
};

bool is_right(const ClockLine& line) { return line.offset == 0 && line.slope == 0; }

class ClockSolver {
 public:
  ClockSolver(std::span<const Interval> spans, std::span<const Precedence> precedences,
              std::optional<double> latency, const std::function<void()>& check)
      : spans_(spans), latency_(latency), check_(check), touching_(spans.size()), groups_(spans.size()) {
    for (const Precedence& given : precedences) {
      touching_[given.from].push_back(constraints_.size());
      touching_[given.to].push_back(constraints_.size());
      constraints_.push_back({given.from, given.to, place_of(given.from, given.sent),
                              place_of(given.to, given.received),
                              static_cast<double>(given.received - given.sent)});
    }
  }

  std::vector<ClockError> solve() {
    Lines lines;
    for (const SlopeLimits drifts : kDriftAttempts) {
      drifts_ = drifts;
      const Lines estimate = grow(median_clocks(grow({})));
      lines = grow(agreeing_clocks(estimate));
      if (ease(lines)) break;
      lines = estimate;
      if (ease(lines)) break;
    }
    std::vector<ClockError> errors;
    for (std::uint32_t clock = 0; clock < lines.size(); ++clock) {
      undo_if_needless(lines, clock);
      errors.push_back(
          {middle(clock), std::llround(lines[clock].offset),
           std::llround(std::ldexp(lines[clock].slope / radius(clock), ClockError::kDriftBits))});
    }
    return errors;
  }

  std::vector<Time> least_offsets() const {
    Lines lines(spans_.size());
    std::vector<Time> offsets(spans_.size());
    if (ease(lines))
      std::ranges::transform(lines, offsets.begin(),
                             [](const ClockLine& line) { return std::llround(line.offset); });
    return offsets;
  }

 private:
  Time middle(std::uint32_t clock) const { return spans_[clock].begin + spans_[clock].length() / 2; }
  double radius(std::uint32_t clock) const { return static_cast<double>(spans_[clock].length()) / 2; }
  double place_of(std::uint32_t clock, Time time) const {
    return static_cast<double>(time - middle(clock)) / radius(clock);
  }

  /// Takes `right` to have no error, and places the others, always the one that the placed say most about.
  /// Each group of clocks that are linked, but not to those, starts from its first.
  Lines grow(const Clocks& right) {
    Lines lines(spans_.size());
    std::vector<bool> placed(spans_.size());
    std::vector<std::uint32_t> links(spans_.size());
    std::priority_queue<std::pair<std::uint32_t, std::uint32_t>> waiting;
    const auto place = [&](std::uint32_t clock, std::uint32_t group) {
      placed[clock] = true;
      groups_[clock] = group;
      for (const std::size_t number : touching_[clock]) {
        const std::uint32_t peer = constraints_[number].peer_of(clock);
        if (!placed[peer]) waiting.emplace(++links[peer], peer);
      }
    };
    for (const std::uint32_t clock : right) place(clock, clock);
    for (std::uint32_t group = 0; group < lines.size(); ++group) {
      if (waiting.empty() && !placed[group]) place(group, group);
      while (!waiting.empty()) {
        const std::uint32_t clock = waiting.top().second;
        waiting.pop();
        if (placed[clock]) continue;
        lines[clock] = line_among(clock, lines, placed);
        place(clock, group);
      }
    }
    return lines;
  }

  ClockLine line_among(std::uint32_t clock, const Lines& lines, const std::vector<bool>& placed) const {
    check_();
    std::vector<ErrorBound> floors;
    std::vector<ErrorBound> ceilings;
    for (const std::size_t number : touching_[clock]) {
      const auto& [from, to, from_place, to_place, delay] = constraints_[number];
      if (to == clock && placed[from]) ceilings.push_back({to_place, lines[from].at(from_place) + delay});
      if (from == clock && placed[to]) floors.push_back({from_place, lines[to].at(to_place) - delay});
    }
    return line_between(floors, ceilings, latency_,
                        {drifts_.shown * radius(clock), drifts_.demanded * radius(clock)});
  }

  /// One of each group that the last `grow` found. Of two clocks, the first.
  Clocks median_clocks(const Lines& lines) const {
    std::map<std::uint32_t, Clocks> members;
    for (std::uint32_t clock = 0; clock < lines.size(); ++clock) members[groups_[clock]].push_back(clock);
    Clocks medians;
    for (auto& [group, clocks] : members) {
      std::ranges::stable_sort(clocks, {}, [&](std::uint32_t clock) { return lines[clock].offset; });
      medians.push_back(std::min(clocks[(clocks.size() - 1) / 2], clocks[clocks.size() / 2]));
    }
    return medians;
  }

  /// The clocks with the least errors, as many as contradict each other nowhere.
  Clocks agreeing_clocks(const Lines& lines) const {
    Clocks clocks(lines.size());
    std::iota(clocks.begin(), clocks.end(), 0);
    std::ranges::stable_sort(clocks, {}, [&](std::uint32_t clock) {
      return std::abs(lines[clock].offset) + std::abs(lines[clock].slope);
    });
    std::vector<bool> taken(lines.size());
    for (std::size_t count = 0; count < clocks.size(); taken[clocks[count++]] = true) {
      const auto contradicts = [&](std::size_t number) {
        return constraints_[number].delay < 0 && taken[constraints_[number].peer_of(clocks[count])];
      };
      if (std::ranges::none_of(touching_[clocks[count]], contradicts)) continue;
      clocks.resize(count);
      break;
    }
    return clocks;
  }

  /// Mends what is broken, with as few kinds of change as will do. Returns whether nothing is left.
  bool ease(Lines& lines) const {
    const Lines start = lines;
    for (const auto& [spare_right, tilt] :
         {std::pair{true, false}, {false, false}, {true, true}, {false, true}}) {
      if (tilt && drifts_.demanded == 0) break;
      lines = start;
      if (relax(lines, spare_right, tilt)) return true;
    }
    return false;
  }

  /// The relaxation method of Agmon and Motzkin: each broken constraint in turn moves its two lines by the
  /// least that mends it. It ends in a solution if there is one with room to spare.
  bool relax(Lines& lines, bool spare_right, bool tilt) const {
    constexpr double kOvershoot = 1.5;
    constexpr std::size_t kMostSteps = 5'000'000;
    const std::size_t sweeps = std::clamp<std::size_t>(kMostSteps / (constraints_.size() + 1), 30, 5000);
    for (std::size_t sweep = 0; sweep < sweeps; ++sweep) {
      check_();
      bool mended = false;
      for (const Constraint& constraint : constraints_) {
        ClockLine& from = lines[constraint.from];
        ClockLine& to = lines[constraint.to];
        const double lack = (is_right(from) && is_right(to) ? 0 : kRoundingMargin) - constraint.room(lines);
        if (lack <= 0) continue;
        const double from_share = spare_right && is_right(from) && !is_right(to) ? 0 : 1;
        const double to_share = spare_right && is_right(to) && !is_right(from) ? 0 : 1;
        const double from_lever = tilt ? constraint.from_place : 0;
        const double to_lever = tilt ? constraint.to_place : 0;
        const double step =
            kOvershoot * (lack + 1) /
            (from_share * (1 + from_lever * from_lever) + to_share * (1 + to_lever * to_lever));
        move(from, constraint.from, from_share * step, from_lever);
        move(to, constraint.to, -to_share * step, to_lever);
        mended = true;
      }
      if (!mended) return true;
    }
    return false;
  }

  void move(ClockLine& line, std::uint32_t clock, double step, double lever) const {
    const double steepest = std::max(drifts_.shown, drifts_.demanded) * radius(clock);
    line = {line.offset + step, std::clamp(line.slope + step * lever, -steepest, steepest)};
  }

  /// A clock that nothing contradicts is left alone.
  void undo_if_needless(Lines& lines, std::uint32_t clock) const {
    const ClockLine found = std::exchange(lines[clock], {});
    const auto is_broken = [&](std::size_t number) {
      const Constraint& constraint = constraints_[number];
      return constraint.room(lines) < (is_right(lines[constraint.peer_of(clock)]) ? 0 : kRoundingMargin);
    };
    if (std::ranges::any_of(touching_[clock], is_broken)) lines[clock] = found;
  }

  std::span<const Interval> spans_;
  std::optional<double> latency_;
  const std::function<void()>& check_;
  std::vector<Constraint> constraints_;
  std::vector<std::vector<std::size_t>> touching_;  ///< By clock: its constraints.
  Clocks groups_;
  SlopeLimits drifts_;
};

}  // namespace

std::vector<ClockError> solve_clocks(std::span<const Interval> spans, std::span<const Precedence> precedences,
                                     std::optional<Time> latency, const std::function<void()>& check) {
  return ClockSolver(spans, precedences, latency, check).solve();
}

std::vector<Time> least_offsets(std::span<const Interval> spans, std::span<const Precedence> precedences,
                                const std::function<void()>& check) {
  return ClockSolver(spans, precedences, std::nullopt, check).least_offsets();
}

}  // namespace rankscope
