#include "server/store/heavy_path.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace rankscope {
namespace {

using Question = HeavyPath::Question;

/// Side by side, a cell costs its contexts times the forks on its path, and its times must fit 31 bits.
constexpr std::uint32_t kMostInLane = 64;
constexpr int kHighestLaneLevel = 30;

using FourLanes [[gnu::vector_size(16)]] = std::int32_t;

/// Answers one question in each lane of a vector. The last must have most contexts.
///
/// A subtree is a range of a cell's contexts. Its lowest fork divides it into the own time and the children
/// of one context, and each round narrows every lane's range to the heaviest of those. No branch depends on
/// a time or a context, which no processor could predict.
template <class Lanes>
[[gnu::always_inline]] inline void answer_side_by_side(std::span<const Question> questions,
                                                       CallTree::Overlap overlap) {
  constexpr Lanes kZero{};
  constexpr std::int32_t kNoFork = INT32_MAX;
  const std::uint32_t rows = questions.back().count;
  Lanes times[kMostInLane];
  Lanes forks[kMostInLane];  // The height at which the next context branches off.
  for (std::uint32_t row = 0; row < rows; ++row) times[row] = forks[row] = kZero;
  for (std::size_t lane = 0; lane < questions.size(); ++lane) {
    const auto [cell, count, answer] = questions[lane];
    for (std::uint32_t row = 0; row + 1 < count; ++row) {
      times[row][lane] = static_cast<std::int32_t>(cell[row].time);
      forks[row][lane] = static_cast<std::int32_t>(overlap.rising(cell[row].context, cell[row + 1].context));
    }
    times[count - 1][lane] = static_cast<std::int32_t>(cell[count - 1].time);
  }

  // The first round divides at the root.
  Lanes first = kZero;
  Lanes last = kZero + static_cast<std::int32_t>(rows);
  Lanes lowest_fork = kZero;
  for (bool open = true; open;) {
    Lanes sum = kZero, begin = kZero, lowest = kZero + kNoFork;  // Of the part being added up.
    Lanes best = kZero, best_first = kZero, best_last = kZero, best_lowest = kZero;
    Lanes here = kZero;
    for (std::uint32_t row = 0; row < rows; ++row) {
      sum += times[row];
      const Lanes leads = (sum > best) & ~((first > here) | (here > last));
      best = leads ? sum : best;
      best_first = leads ? begin : best_first;
      best_last = leads ? here : best_last;
      best_lowest = leads ? lowest : best_lowest;
      const Lanes goes_on = forks[row] > lowest_fork;
      here += 1;
      sum &= goes_on;
      begin = goes_on ? begin : here;
      lowest = goes_on ? (forks[row] < lowest ? forks[row] : lowest) : kZero + kNoFork;
    }
    first = best_first;
    last = best_last;
    lowest_fork = best_lowest;
    const Lanes spread = last - first;
    std::int32_t any = 0;
    for (std::size_t lane = 0; lane < sizeof(Lanes) / sizeof any; ++lane) any |= spread[lane];
    open = any != 0;
  }
  for (std::size_t lane = 0; lane < questions.size(); ++lane)
    *questions[lane].answer = questions[lane].times[first[lane]].context;
}

/// `questions` go by size, so that few lanes idle.
template <class Lanes>
[[gnu::always_inline]] inline void answer_in_lanes(std::span<const Question> questions,
                                                   CallTree::Overlap overlap) {
  while (!questions.empty()) {
    const std::size_t count = std::min(questions.size(), sizeof(Lanes) / sizeof(std::int32_t));
    answer_side_by_side<Lanes>(questions.last(count), overlap);
    questions = questions.first(questions.size() - count);
  }
}

#if defined(__x86_64__)
using EightLanes [[gnu::vector_size(32)]] = std::int32_t;

[[gnu::target("avx2,bmi2")]] void answer_with_avx2(std::span<const Question> questions,
                                                   CallTree::Overlap overlap) {
  answer_in_lanes<EightLanes>(questions, overlap);
}
#endif

}  // namespace

HeavyPath::HeavyPath(const CallTree& tree, bool use_avx2)
    : tree_(tree), overlap_(tree.overlap()), use_avx2_(use_avx2) {}

ContextId HeavyPath::operator()(std::span<const ContextTime> times) {
  // A context with more than half of the time wins at every fork.
  ContextTime longest = times[0];
  Time total = longest.time;
  for (const ContextTime& entry : times.subspan(1)) {
    longest.context = entry.time > longest.time ? entry.context : longest.context;
    longest.time = std::max(longest.time, entry.time);
    total += entry.time;
  }
  if (2 * longest.time > total || tree_.max_height() == 1) return longest.context;

  if (time_before_.size() <= times.size()) time_before_.resize(times.size() + 1);
  Time* const before = time_before_.data();
  for (std::size_t i = 0; i < times.size(); ++i) before[i + 1] = before[i] + times[i].time;
  // A subtree is a range of the contexts. Its lowest fork divides it into an own time and the children. They
  // come in that order, and the children by name, so on a tie the earlier stays.
  std::size_t first = 0;
  for (std::size_t end = times.size(); end - first > 1;) {
    // Where there is no fork, but only a caller and its callee, there is nothing to search for.
    if (const ContextId last = times[end - 1].context; tree_.subtree_end(times[first].context) > last &&
                                                       tree_.subtree_end(times[first + 1].context) > last) {
      if (times[first].time >= before[end] - before[first + 1]) break;
      ++first;
      continue;
    }
    const std::uint32_t fork = overlap_.rising(times[first].context, times[end - 1].context);
    Time most = 0;
    for (std::size_t begin = first, last = end; before[last] - before[begin] > most;) {
      // A child with time of its own comes first in its range, and tells where that ends.
      const ContextId start = times[begin].context;
      const ContextId limit = tree_.height(start) == fork + 1 ? tree_.subtree_end(start) : kIdle;
      const auto belongs = [&](const ContextTime& other) {
        return limit != kIdle ? other.context < limit : overlap_.rising(start, other.context) > fork;
      };
      std::size_t reach = 1;
      while (begin + reach < last && belongs(times[begin + reach])) reach *= 2;
      const std::size_t next = std::partition_point(times.data() + begin + reach / 2 + 1,
                                                    times.data() + std::min(begin + reach, last), belongs) -
                               times.data();
      if (before[next] - before[begin] > most) {
        most = before[next] - before[begin];
        first = begin;
        end = next;
      }
      begin = next;
    }
  }
  return times[first].context;
}

void HeavyPath::answer_all(std::span<const Question> questions, int level) {
  const std::uint32_t most = level <= kHighestLaneLevel && tree_.max_height() > 1 ? kMostInLane : 0;
  std::array<std::uint32_t, kMostInLane + 2> places{};
  for (const auto& [times, count, answer] : questions) {
    if (count <= most) {
      ++places[count + 1];
    } else {
      *answer = (*this)({times, count});
    }
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  by_size_.resize(places.back());
  for (const Question& question : questions) {
    if (question.count <= most) by_size_[places[question.count]++] = question;
  }
#if defined(__x86_64__)
  if (use_avx2_) return answer_with_avx2(by_size_, overlap_);
#endif
  answer_in_lanes<FourLanes>(by_size_, overlap_);
}

}  // namespace rankscope
