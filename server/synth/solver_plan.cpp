#include "server/synth/solver_plan.h"

#include <bit>

namespace rankscope::synth {
namespace {

constexpr std::uint64_t kSegmentsBeforeSteps = 2;
constexpr std::uint64_t kSegmentsPerStep = 1 + Stage::kLevels;
constexpr std::uint64_t kStepsPerCheckpoint = 10;
constexpr std::uint64_t kSegmentsPerCheckpoint = kStepsPerCheckpoint * kSegmentsPerStep + 1;

}  // namespace

SolverPlan::SolverPlan(const Options& options) : options_(options) {
  for (std::uint64_t rows = 1; rows * rows <= options.ranks; ++rows) {
    if (options.ranks % rows == 0) rows_ = rows;
  }
  columns_ = options.ranks / rows_;
  if (columns_ > 1) directions_ = {{1, 0}, {-1, 0}};
  if (rows_ > 1) directions_.insert(directions_.end(), {{0, 1}, {0, -1}});
  for (const Fault& fault : options.faults) {
    if (fault.kind == FaultKind::late_sender) late_sender_ = fault.rank;
  }
}

std::uint64_t SolverPlan::segment_count() const {
  return kSegmentsBeforeSteps + options_.steps * kSegmentsPerStep + options_.steps / kStepsPerCheckpoint + 1;
}

Stage SolverPlan::stage(std::uint64_t segment) const {
  if (segment < kSegmentsBeforeSteps) return {segment == 0 ? Stage::Kind::init : Stage::Kind::setup};
  if (segment + 1 == segment_count()) return {Stage::Kind::finalize};
  const std::uint64_t first_step =
      (segment - kSegmentsBeforeSteps) / kSegmentsPerCheckpoint * kStepsPerCheckpoint;
  const std::uint64_t place = (segment - kSegmentsBeforeSteps) % kSegmentsPerCheckpoint;
  const std::uint64_t last_step = first_step + kStepsPerCheckpoint - 1;
  if (place + 1 == kSegmentsPerCheckpoint) return {Stage::Kind::checkpoint, last_step, 0, true};
  const std::uint64_t step = first_step + place / kSegmentsPerStep;
  const int level = static_cast<int>(place % kSegmentsPerStep) - 1;
  if (level < 0) return {Stage::Kind::advance, step};
  return {Stage::Kind::level, step, level, level + 1 == Stage::kLevels && step != last_step};
}

Time SolverPlan::meeting_length(std::uint64_t segment) const {
  const Time rounds = std::bit_width(options_.ranks);
  const Stage::Kind kind = stage(segment).kind;
  return kind == Stage::Kind::init || kind == Stage::Kind::finalize ? 4'000'000 : 20'000 + 12'000 * rounds;
}

std::uint32_t SolverPlan::neighbour(std::uint32_t rank, std::uint32_t direction) const {
  const auto [east, north] = directions_[direction];
  return (rank / columns_ + rows_ + north) % rows_ * columns_ +
         (rank % columns_ + columns_ + east) % columns_;
}

Time SolverPlan::transfer(std::uint32_t from, std::uint32_t to, std::uint64_t bytes) const {
  const bool same_host = from / options_.ranks_per_host == to / options_.ranks_per_host;
  return static_cast<Time>(same_host ? 600 + bytes / 8 : 2'500 + bytes / 2);
}

Function SolverPlan::faulty_function(FaultKind fault) {
  if (fault == FaultKind::straggler) return Function::smooth;
  return fault == FaultKind::slow_step ? Function::riemann_solve : Function::prepare_forcing;
}

Time SolverPlan::delay(FaultKind fault, const Stage& stage) const {
  const bool advances = stage.kind == Stage::Kind::advance;
  switch (fault) {
    case FaultKind::straggler:
      if (stage.kind != Stage::Kind::level) return 0;
      return static_cast<Time>(static_cast<double>(stage.scaled(kSmoothLength)) * options_.slowdown);
    case FaultKind::slow_step:
      return advances && stage.step == options_.slow_step ? 150'000'000 : 0;
    case FaultKind::late_sender:
      return advances ? 6'000'000 : 0;
    default:
      break;
  }
  return 0;
}

}  // namespace rankscope::synth
