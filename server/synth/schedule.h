#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <vector>

#include "server/synth/program.h"
#include "server/synth/truth.h"

namespace rankscope::synth {

/// The times of a run's meetings, and what its faults cost.
class Schedule {
 public:
  /// Runs the whole program once. The times are kept in a nameless file in `folder`, since they can be many.
  Schedule(Program& program, const Options& options, const std::filesystem::path& folder);

  void for_each_segment(const std::function<void(const Segment&)>& visit);
  const std::vector<FaultTruth>& faults() const { return faults_; }

 private:
  /// Sets the segment's release.
  void run_segment(Program& program, std::uint32_t ranks, Segment& segment);

  std::string folder_;
  std::uint64_t segment_count_;
  std::fstream releases_;
  std::vector<FaultTruth> faults_;
};

}  // namespace rankscope::synth
