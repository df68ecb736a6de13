#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "server/model/sink.h"

namespace rankscope::otf2 {

/// What can be wrong with one event.
enum class Problem : std::uint8_t {
  leave_of_outer_call,
  leave_of_closed_call,
  leave_of_other_region,
  leave_without_enter,
  time_out_of_order,
  undefined_region,
  undefined_context,
  undefined_communicator,
  undefined_metric,
  no_peer,
  unfinished_collective,
  calls_and_samples,
  one_sided_transfer,
  damaged_flow,
  unknown_event,
};

/// Counts the problems of one location, which is cheaper than a warning for each.
class Problems {
 public:
  /// Says which event is being read.
  void move_to(std::uint64_t position) { position_ = position; }
  std::uint64_t position() const { return position_; }

  void note(Problem problem) {
    Tally& tally = tallies_[static_cast<std::size_t>(problem)];
    if (tally.count++ == 0) tally.first_position = position_;
  }

  void report(std::string_view file, TraceSink& sink) const;

  static constexpr std::size_t kKinds = static_cast<std::size_t>(Problem::unknown_event) + 1;

 private:
  struct Tally {
    std::uint64_t count = 0;
    std::uint64_t first_position = 0;
  };
  std::uint64_t position_ = 0;
  std::array<Tally, kKinds> tallies_;
};

}  // namespace rankscope::otf2
