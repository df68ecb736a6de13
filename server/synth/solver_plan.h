#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/synth/options.h"
#include "server/synth/solver_events.h"

namespace rankscope::synth {

/// What the solver does in one segment.
struct Stage {
  enum class Kind : std::uint8_t { init, setup, advance, level, checkpoint, finalize };
  static constexpr int kLevels = 3;

  Kind kind = Kind::init;
  std::uint64_t step = 0;
  int level = 0;  ///< Of the multigrid; 0 is the finest.
  bool ends_step = false;

  /// What takes `finest` on the finest level takes this on the stage's.
  Time scaled(Time finest) const { return finest >> level; }
};

/// A direction in the grid. Directions 2k and 2k + 1 are opposite.
struct Direction {
  int east = 0;
  int north = 0;
};

/// The facts that all ranks of the solver agree on: the order of stages, the grid and the faults.
class SolverPlan {
 public:
  static constexpr Time kSmoothLength = 7'000'000;

  explicit SolverPlan(const Options& options);

  const Options& options() const { return options_; }
  std::uint64_t segment_count() const;
  Stage stage(std::uint64_t segment) const;
  Time meeting_length(std::uint64_t segment) const;

  std::uint32_t direction_count() const { return directions_.size(); }
  std::uint32_t neighbour(std::uint32_t rank, std::uint32_t direction) const;
  /// How long a message is under way.
  Time transfer(std::uint32_t from, std::uint32_t to, std::uint64_t bytes) const;

  static Function faulty_function(FaultKind fault);
  Time delay(FaultKind fault, const Stage& stage) const;
  std::optional<std::uint32_t> late_sender() const { return late_sender_; }

 private:
  const Options& options_;
  std::uint32_t columns_ = 1;
  std::uint32_t rows_ = 1;
  std::vector<Direction> directions_;
  std::optional<std::uint32_t> late_sender_;
};

}  // namespace rankscope::synth
