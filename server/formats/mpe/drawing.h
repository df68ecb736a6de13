#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/model/sink.h"

namespace rankscope::mpe {

struct State {
  TrackRef track = TrackRef::none;
  FunctionRef function = FunctionRef::none;
  Interval time;
  std::int64_t precedence = 0;  ///< Of two states with one interval, the lower is the outer.
  AttributesRef attributes = AttributesRef::none;
};

/// What the three formats share in writing to a sink.
class Drawing {
 public:
  explicit Drawing(TraceSink& sink) : sink_(sink) {}

  /// One process for each rank; `host` counts the first time. Without a valid rank, one for each `key`.
  ProcessRef process(std::int64_t rank, const std::string& key, const std::string& host = "");
  FunctionRef function(std::string_view name, std::optional<std::uint32_t> color);

  /// States reach the sink in batches, ordered so that `precedence` holds.
  void state(const State& state);
  void arrow(const ArrowEnd& from, const ArrowEnd& to, const LinkInfo& info);
  /// Passes on the states that are held back. Call it at the end.
  void flush();

 private:
  TraceSink& sink_;
  std::unordered_map<std::string, ProcessRef> processes_;
  std::vector<State> states_;
  std::size_t batch_size_ = 0;  ///< With the states of other shares, so that batches end at the same places.
  Interval latest_;
  std::uint64_t arrows_ = 0;
};

/// One key for two 32-bit numbers.
constexpr std::uint64_t pair_key(std::uint32_t first, std::uint32_t second) {
  return std::uint64_t{first} << 32 | second;
}

}  // namespace rankscope::mpe
