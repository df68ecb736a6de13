#include "server/store/cells.h"

namespace rankscope {

bool CellPlanes::find_runs(std::size_t cells, std::size_t most_runs, std::vector<std::uint32_t>& ends) const {
  ends.clear();
  const auto word_at = [](const std::uint8_t* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  };
  // Eight cells at a time are compared with their predecessors.
  std::size_t i = 1;
  for (; i + 8 <= cells && ends.size() < most_runs; i += 8) {
    std::uint64_t differences = 0;
    for (unsigned p = 0; p < count; ++p) differences |= word_at(planes[p] + i) ^ word_at(planes[p] + i - 1);
    while (differences != 0) {
      const int cell = std::countr_zero(differences) / 8;
      ends.push_back(static_cast<std::uint32_t>(i + cell));
      differences &= ~(std::uint64_t{0xff} << 8 * cell);
    }
  }
  for (; i < cells && ends.size() < most_runs; ++i) {
    if ((*this)[i] != (*this)[i - 1]) ends.push_back(static_cast<std::uint32_t>(i));
  }
  ends.push_back(static_cast<std::uint32_t>(cells));
  return ends.size() <= most_runs;
}

HeavyPath::HeavyPath(const CallTree& tree) : overlap_(tree.overlap()), branches_(tree.max_height() + 2) {}

ContextId HeavyPath::operator()(std::span<const ContextTime> times, Time total) {
  // A context with more than half of the time wins at every fork.
  ContextTime longest = times[0];
  for (const ContextTime& entry : times.subspan(1)) {
    longest.context = entry.time > longest.time ? entry.context : longest.context;
    longest.time = std::max(longest.time, entry.time);
  }
  if (2 * longest.time > total) return longest.context;

  // One pass in depth-first order, with a stack of the forks above the current context. Own time comes before
  // the children, and those by name, so on a tie the earlier stays.
  Branch* top = branches_.data();
  *top = {0, kIdle, 0, 0};
  for (std::size_t i = 0; i < times.size(); ++i) {
    const auto [context, time] = times[i];
    const std::uint32_t fork = i + 1 < times.size() ? overlap_.rising(context, times[i + 1].context) : 0;
    ContextId winner = context;
    Time weight = time;
    const auto fold = [&] {
      top->winner = weight > top->best ? winner : top->winner;
      top->best = std::max(top->best, weight);
      top->total += weight;
    };
    for (; top->height > fork; --top) {
      fold();
      winner = top->winner;
      weight = top->total;
    }
    if (top->height == fork) {
      fold();
    } else {
      *++top = {fork, winner, weight, weight};
    }
  }
  return top->winner;
}

void CellScanner::sort_contexts(std::span<ContextTime> touched) {
  constexpr std::size_t kFew = 8;
  if (touched.size() > kFew) {
    std::ranges::sort(touched, {}, &ContextTime::context);
    return;
  }
  // Insertion without a branch on the order, which is random.
  for (std::size_t sorted = 1; sorted < touched.size(); ++sorted) {
    ContextId greatest = touched[sorted].context;
    for (ContextTime& entry : touched.first(sorted)) {
      const ContextId here = entry.context;
      entry.context = std::min(here, greatest);
      greatest = std::max(here, greatest);
    }
    touched[sorted].context = greatest;
  }
}

}  // namespace rankscope
