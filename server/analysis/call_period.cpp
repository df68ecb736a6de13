// Names alone do not show a step: a halo exchange repeats a few calls for each neighbour. Times alone do not
// either, since a step may compute several times, and noise makes pauses. So a period is a number of calls
// after which both the names and the long computations between them recur. For LAMMPS, with | for computing:
//
//     | IJK IJK IJK IJK | IJK IJK IJK IJK | IJK IJK H IJK H IJK | IJK IJK IJK IJK
//
// The usual step has 12 calls. The third is another one, and ends where the next long computation begins.
#include "server/analysis/call_period.h"

#include <deque>
#include <map>
#include <numeric>

#include "server/query/remembered.h"
#include "server/query/subject.h"

namespace rankscope {
namespace {

/// Fewer repeats also happen in setting up.
constexpr std::size_t kFewestRepeats = 4;
/// Computations that differ by more than this factor are different ones. Imbalance stays below it.
constexpr Time kUnlikeFactor = 10;
/// After an unusual step only the length of a computation tells that the next begins, so it must be nearer.
constexpr Time kAlikeFactor = 3;
/// Most of the computing must recur.
constexpr double kLeastRecurrence = 0.5;
/// A longer period recurs better, since it takes in the steps that differ. Yet a shorter one is the step if
/// it does this well beside the best.
constexpr double kWellEnough = 0.55;
/// But fewer repeats than this within a period that recurs clearly better are the stages of one step, like
/// those of a Runge-Kutta method or the levels of a multigrid.
constexpr std::size_t kFewestStepsInCycle = 5;
constexpr double kClearlyBetter = 1.2;
/// The ways to begin one step are about as frequent as each other.
constexpr double kAboutAsFrequent = 0.7;
/// Usual steps hold at least this share of all computing. Otherwise the loop is only one phase among others.
constexpr double kLeastUsualShare = 1.0 / 3;

// These bound the cost of the search.
constexpr std::size_t kProcessesToTry = 3;
constexpr std::uint64_t kStepsToLearnFrom = 1 << 19;
constexpr std::size_t kLongestPeriod = 1 << 13;
constexpr std::size_t kComputationsToCompare = 512;
constexpr std::size_t kRepeatsToMeasure = 64;

/// A call that communicates, with what the process did since the one before.
struct SpacedCall {
  FunctionId function = kNone;
  Interval time;       ///< From the end of the call before to its own.
  Time computing = 0;  ///< Before it.
  Time unbroken = 0;   ///< The longest piece of that without a poll. A loop that polls is hardly computing.
};

/// Reads the outermost calls that communicate. It leaves out polls, whose number is a matter of timing.
class SpacedCalls {
 public:
  SpacedCalls(const Trace& trace, TrackId track, const Executor& executor)
      : tree_(trace.tree()),
        steps_(trace.steps(track)),
        executor_(executor),
        end_block_(steps_.block_count()) {}

  /// Only so many steps around the middle of the track's time, where a run is most typical. Call it first.
  void keep_to_middle(std::uint64_t steps) {
    const std::uint64_t blocks = std::min(blocks_for(steps), end_block_);
    const std::uint64_t middle =
        steps_.blocks_before(std::midpoint(steps_.layout().begin, steps_.layout().end));
    next_block_ = std::min(middle - std::min(middle, blocks / 2), end_block_ - blocks);
    end_block_ = next_block_ + blocks;
  }

  std::optional<SpacedCall> next() {
    for (; offset_ < block_.size || load(); ++offset_) {
      const Time time = block_.times[offset_];
      const ContextId before = block_.before(offset_);
      const Role role = tree_.role(before, Side::host);
      const Time length = time - std::exchange(now_, time);
      if (!involves_other_processes(role)) {
        call_.computing += length;
        piece_ += length;
        call_.unbroken = std::max(call_.unbroken, piece_);
        continue;
      }
      piece_ = 0;
      if (role == Role::poll || role == Role::probe) continue;
      if (involves_other_processes(tree_.role(block_.contexts[offset_], Side::host))) continue;
      ++offset_;
      call_.function = tree_.role_function(before);
      call_.time.end = time;
      return std::exchange(call_, {.time = {time, time}});
    }
    return std::nullopt;
  }
  /// At the end: what followed the last call.
  const SpacedCall& rest() const { return call_; }

 private:
  bool load() {
    if (next_block_ == end_block_) return false;
    executor_.check();
    if (block_.size == 0) now_ = call_.time.begin = steps_.block_time(next_block_);
    steps_.decode(next_block_++, block_);
    offset_ = 0;
    return true;
  }

  const CallTree& tree_;
  StepSource steps_;
  const Executor& executor_;
  std::uint64_t next_block_ = 0;
  std::uint64_t end_block_;
  StepBlock block_;
  std::uint32_t offset_ = 0;
  Time now_ = 0;
  Time piece_ = 0;
  SpacedCall call_;
};

struct UsualStep {
  std::vector<FunctionId> calls;
  Time computing = 0;             ///< Before the first call.
  std::size_t telling_calls = 0;  ///< So many tell that computation from the others of the step.
};

/// Finds the usual step in a stretch of calls.
class PeriodSearch {
 public:
  PeriodSearch(const Trace& trace, SpacedCalls reader) : trace_(trace) {
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    while (const auto call = reader.next()) {
      functions_.push_back(call->function);
      computing_.push_back(call->computing);
      hashes_.push_back(hashes_.back() * kOdd + call->function + 1);
      if (powers_.size() <= kLongestPeriod) powers_.push_back(powers_.back() * kOdd);
    }
    if (functions_.size() >= kFewestRepeats) find_long_computations();
  }

  std::optional<UsualStep> usual_step() const {
    const std::size_t period = shortest_period();
    if (period == 0) return std::nullopt;
    const std::vector<std::size_t> repeats = repeats_of_usual_step(period);
    const auto usual_computing = [&](std::size_t offset) { return median_computing(repeats, offset); };
    const auto calls = std::span(functions_).subspan(repeats.front(), period);
    UsualStep step{{calls.begin(), calls.end()}, usual_computing(0)};
    for (std::size_t offset = 1; offset < period; ++offset) {
      if (usual_computing(offset) < step.computing / (2 * kAlikeFactor)) continue;
      std::size_t same = 0;
      while (same + 1 < period && calls[same] == calls[(offset + same) % period]) ++same;
      step.telling_calls = std::max(step.telling_calls, same + 1);
    }
    return step;
  }

 private:
  /// Half of the computing is in stretches of `typical_` or more. What happens only a few times, like reading
  /// the input, counts as no longer than the longest that repeats.
  void find_long_computations() {
    std::vector<Time> lengths = computing_;
    std::ranges::sort(lengths, std::greater());
    const Time longest = lengths[kFewestRepeats - 1];
    Time total = 0;
    for (Time& length : computing_) total += length = std::min(length, longest);
    Time sum = 0;
    for (std::size_t i = 0; 2 * sum < total; ++i) sum += typical_ = std::min(lengths[i], longest);
    for (std::size_t call = 0; call < computing_.size(); ++call) {
      if (computing_[call] > 0 && computing_[call] >= typical_ / kUnlikeFactor)
        long_computations_.push_back(call);
    }
  }

  std::uint64_t hash_of(std::size_t first, std::size_t count) const {
    return hashes_[first + count] - hashes_[first] * powers_[count];
  }
  bool has_room(std::size_t call, std::size_t period) const { return call + 2 * period <= functions_.size(); }
  /// Whether the computation before `call` and the `period` calls from it on come again right afterwards.
  bool recurs(std::size_t call, std::size_t period) const {
    return computing_[call + period] >= computing_[call] / kUnlikeFactor && computing_[call + period] > 0 &&
           hash_of(call, period) == hash_of(call + period, period);
  }

  /// 0 if there is none.
  std::size_t shortest_period() const {
    // Steps of the golden ratio, unlike equal ones, cannot fall in with the period.
    std::vector<std::size_t> sample;
    for (std::size_t i = 0; i < long_computations_.size(); ++i) {
      const std::uint64_t lot = static_cast<std::uint32_t>(i * 0x9e3779b9);
      if (lot * long_computations_.size() >> 32 < kComputationsToCompare)
        sample.push_back(long_computations_[i]);
    }
    std::vector<double> recurrence{0};
    while (recurrence.size() <= std::min(functions_.size() / kFewestRepeats, kLongestPeriod)) {
      Time all = 0;
      Time recurring = 0;
      for (const std::size_t call : sample) {
        if (!has_room(call, recurrence.size())) break;
        const Time weight = std::min(computing_[call], typical_);
        all += weight;
        recurring += recurs(call, recurrence.size()) ? weight : 0;
      }
      recurrence.push_back(share_of(recurring, all));
    }
    const double best = std::ranges::max(recurrence);
    if (best < kLeastRecurrence) return 0;
    std::size_t period = 1;
    while (recurrence[period] < kWellEnough * best) ++period;
    const std::size_t end = std::min(kFewestStepsInCycle * period, recurrence.size());
    for (std::size_t longer = period + 1; longer < end; ++longer) {
      if (recurrence[longer] >= kClearlyBetter * recurrence[period] && !only_repeats(longer)) period = longer;
    }
    return period;
  }

  /// A common multiple of the periods of two phases recurs in both, and is a step of neither.
  bool only_repeats(std::size_t period) const {
    const std::size_t first = repeats_of_usual_step(period).front();
    for (std::size_t part = 1; 2 * part <= period; ++part) {
      if (period % part == 0 && recurs(first, part) &&
          hash_of(first, period - part) == hash_of(first + part, period - part))
        return true;
    }
    return false;
  }

  /// Where it begins. Of a step's computations, the one after a collective is its first, and else the
  /// longest.
  std::vector<std::size_t> repeats_of_usual_step(std::size_t period) const {
    std::map<std::uint64_t, std::vector<std::size_t>> by_calls;
    std::size_t most = 0;
    for (const std::size_t call : long_computations_) {
      if (!has_room(call, period) || !recurs(call, period)) continue;
      std::vector<std::size_t>& repeats = by_calls[hash_of(call, period)];
      repeats.push_back(call);
      most = std::max(most, repeats.size());
    }
    const auto merit_of = [&](const auto& entry) {
      const std::vector<std::size_t>& repeats = entry.second;
      const bool is_common = share_of(repeats.size(), most) >= kAboutAsFrequent;
      const bool follows_collective =
          is_collective_call(trace_.meaning(functions_[repeats.front() + period - 1]));
      return std::tuple(is_common, follows_collective, median_computing(repeats, 0));
    };
    return std::ranges::max_element(by_calls, {}, merit_of)->second;
  }

  Time median_computing(std::span<const std::size_t> repeats, std::size_t offset) const {
    std::vector<Time> lengths(std::min(repeats.size(), kRepeatsToMeasure));
    for (std::size_t i = 0; i < lengths.size(); ++i)
      lengths[i] = computing_[repeats[i * repeats.size() / lengths.size()] + offset];
    return median_of(std::move(lengths));
  }

  const Trace& trace_;
  std::vector<FunctionId> functions_;  ///< By call.
  std::vector<Time> computing_;
  std::vector<std::uint64_t> hashes_{0};  ///< Of the first n calls.
  std::vector<std::uint64_t> powers_{1};
  Time typical_ = 0;
  std::vector<std::size_t> long_computations_;  ///< The calls that they precede.
};

/// Divides a whole track, from its first usual step to its last.
class StepCutter {
 public:
  StepCutter(const SpacedCalls& reader, const UsualStep& usual) : reader_(reader), usual_(usual) {}

  /// Empty unless the usual steps are most of them, and hold much of the track's computing.
  std::vector<Time> bounds() && {
    const std::size_t period = usual_.calls.size();
    std::vector<Time> bounds;
    std::size_t until_last_usual = 0;
    std::size_t usual_steps = 0;
    Time usual_computing = 0;
    Time usual_end = -kTimeLimit;
    // A track may begin with its first call, and lack the computation before that.
    for (bool is_certain = true; look_ahead();) {
      const bool begins = is_certain || begins_step(0, kAlikeFactor);
      const bool is_usual = begins && matches(0, period);
      if (is_usual || (begins && !bounds.empty())) bounds.push_back(ahead_.front().time.begin);
      if (is_usual) {
        for (std::size_t i = 0; i < period; ++i) usual_computing += std::exchange(ahead_[i].unbroken, 0);
        usual_end = ahead_[period - 1].time.end;
        until_last_usual = bounds.size();
        ++usual_steps;
      }
      // A pause within a usual step does not divide it.
      is_certain = is_usual && begins_step(period, kUnlikeFactor);
      ahead_.erase(ahead_.begin(), ahead_.begin() + static_cast<std::ptrdiff_t>(is_certain ? period : 1));
    }
    if (usual_steps < kFewestRepeats || 2 * usual_steps < until_last_usual ||
        share_of(usual_computing, all_computing_ + reader_.rest().unbroken) < kLeastUsualShare)
      return {};
    bounds.resize(until_last_usual);
    bounds.push_back(usual_end);
    return bounds;
  }

 private:
  bool look_ahead() {
    while (ahead_.size() < 2 * usual_.calls.size()) {
      const auto call = reader_.next();
      if (!call) break;
      ahead_.push_back(*call);
      all_computing_ += call->unbroken;
    }
    return !ahead_.empty();
  }
  bool matches(std::size_t first, std::size_t count) const {
    if (first + count > ahead_.size()) return false;
    for (std::size_t i = 0; i < count; ++i) {
      if (ahead_[first + i].function != usual_.calls[i]) return false;
    }
    return true;
  }
  bool begins_step(std::size_t call, Time factor) const {
    return call < ahead_.size() && ahead_[call].computing > usual_.computing / factor &&
           matches(call, usual_.telling_calls);
  }

  SpacedCalls reader_;
  const UsualStep& usual_;
  std::deque<SpacedCall> ahead_;
  Time all_computing_ = 0;
};

/// The first threads of the processes that compute most.
std::vector<TrackId> busiest_communicators(const Trace& trace) {
  std::vector<TrackId> tracks = all_below(trace.track_count());
  std::erase_if(tracks, [&](TrackId track) {
    const TrackRecord& record = trace.track(track);
    return record.kind() == TrackKind::other || record.side() == Side::gpu || record.sampled != 0;
  });
  tracks = first_of_each_process(trace, tracks);
  std::erase_if(tracks, [&](TrackId track) { return trace.layout(track).waiting == 0; });
  std::ranges::stable_sort(tracks, std::greater(), [&](TrackId track) {
    return trace.layout(track).end - trace.layout(track).begin - trace.layout(track).waiting;
  });
  tracks.resize(std::min(tracks.size(), kProcessesToTry));
  return tracks;
}

std::shared_ptr<const CallPeriod> find_call_period(const Trace& trace, const Executor& executor) {
  if (!trace.tree().communicates(kIdle)) return nullptr;
  for (const TrackId track : busiest_communicators(trace)) {
    SpacedCalls middle(trace, track, executor);
    middle.keep_to_middle(kStepsToLearnFrom);
    const std::optional<UsualStep> usual = PeriodSearch(trace, middle).usual_step();
    if (!usual) continue;
    std::vector<Time> bounds = StepCutter({trace, track, executor}, *usual).bounds();
    if (bounds.empty()) continue;
    return std::make_shared<CallPeriod>(CallPeriod{trace.track(track).process, usual->calls.back(),
                                                   static_cast<std::uint32_t>(usual->calls.size()),
                                                   std::move(bounds)});
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<const CallPeriod> call_period(Query& query) {
  return remembered<std::shared_ptr<const CallPeriod>>(
      query, "call period", [&] { return find_call_period(query.trace(), query.executor()); });
}

}  // namespace rankscope
