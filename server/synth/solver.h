#pragma once

#include <span>
#include <vector>

#include "server/synth/program.h"
#include "server/synth/solver_events.h"
#include "server/synth/solver_plan.h"

namespace rankscope::synth {

/// A flow solver on a periodic two-dimensional grid of MPI ranks. docs/synth.md shows its call tree.
class Solver final : public Program {
 public:
  /// The options must be settled, and outlive it.
  explicit Solver(const Options& options) : plan_(options) {}

  /// What a rank does in a segment, by its own clock. The view holds until the next call.
  std::span<const Event> events(std::uint32_t rank, const Segment& segment);

  std::uint64_t segment_count() const override { return plan_.segment_count(); }
  Arrival arrival(std::uint32_t rank, const Segment& segment) override;
  Time meeting_length(std::uint64_t segment) const override { return plan_.meeting_length(segment); }
  Time delay(FaultKind fault, std::uint64_t segment) const override {
    return plan_.delay(fault, plan_.stage(segment));
  }
  std::string_view faulty_function(FaultKind fault) const override;

 private:
  SolverPlan plan_;
  std::vector<Event> events_;
};

}  // namespace rankscope::synth
