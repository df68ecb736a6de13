#include "server/formats/mpe/drawing.h"

#include <algorithm>

namespace rankscope::mpe {

ProcessRef Drawing::process(std::int64_t rank, const std::string& key, const std::string& host) {
  const bool ranked = rank >= 0 && rank <= INT32_MAX;
  const auto [entry, added] = processes_.try_emplace(ranked ? std::to_string(rank) : key);
  if (added) {
    entry->second = sink_.add_process(ranked ? ProcessInfo{.rank = rank, .host = host}
                                             : ProcessInfo{.key = key, .name = key, .host = host});
  }
  return entry->second;
}

FunctionRef Drawing::function(std::string_view name, std::optional<std::uint32_t> color) {
  const FunctionRef function = sink_.function(name);
  if (color) sink_.describe(function, {.color = color});
  return function;
}

void Drawing::state(const State& state) {
  constexpr std::size_t kBatch = 1 << 16;
  // Files are ordered by begin or by end, so equal intervals stay in one batch.
  const bool ties = latest_.begin == state.time.begin || latest_.end == state.time.end;
  if (batch_size_ >= (ties ? 4 * kBatch : kBatch)) flush();
  ++batch_size_;
  latest_ = state.time;
  // One share warns of the invalid times of all.
  if (sink_.takes(state.track) || !is_valid_time(state.time.begin) || !is_valid_time(state.time.end))
    states_.push_back(state);
}

void Drawing::arrow(const ArrowEnd& from, const ArrowEnd& to, const LinkInfo& info) {
  const LinkKey key{0, arrows_++};
  sink_.link_start(key, from, info);
  sink_.link_end(key, to, info);
}

void Drawing::flush() {
  std::ranges::stable_sort(states_, {},
                           [](const State& state) { return std::pair(state.time.begin, state.precedence); });
  for (const State& state : states_) sink_.slot(state.track, state.time, state.function, state.attributes);
  states_.clear();
  batch_size_ = 0;
}

}  // namespace rankscope::mpe
