#pragma once

#include <vector>

#include "server/formats/gpu/gpu_recorder.h"
#include "server/formats/perfetto/tracks.h"

namespace rankscope::perfetto {

struct SlotBegin {
  Track* track = nullptr;
  Time time = 0;
  FunctionRef function = FunctionRef::none;
  AttributesRef attributes = AttributesRef::none;
  RocmActivity activity = RocmActivity::other;
  std::optional<std::uint64_t> correlation;

  bool is_on_gpu() const { return activity != RocmActivity::other && activity != RocmActivity::runtime_call; }
};

/// The begins of one sequence that wait for their ends, innermost last.
using OpenSlots = std::vector<SlotBegin>;

/// Passes begins and ends to the sink, which pairs them by time. A launch and GPU work must be known whole at
/// once, so they are paired here, in the order of writing: ROCm's tools write each end just after its begin.
class SlotWriter {
 public:
  explicit SlotWriter(TraceSink& sink) : sink_(sink), gpu_(sink) {}

  /// The track must have its `ref`.
  void begin(const SlotBegin& slot, std::string_view name, const Annotations& annotations, OpenSlots& open);
  void end(Track& track, Time time, AttributesRef attributes, OpenSlots& open);
  /// Leaves them to the sink.
  void give_up_on(OpenSlots& open);
  /// After the tracks have got their processes.
  void finish() { gpu_.finish({}); }

 private:
  struct Function {
    std::string name;
    Meaning meaning;
    std::optional<Role> on_gpu;  ///< As the file says.
  };

  TraceSink& sink_;
  GpuRecorder gpu_;
  std::unordered_map<FunctionRef, Function> functions_;  ///< Of the runtime's calls and the GPU's work.
};

}  // namespace rankscope::perfetto
