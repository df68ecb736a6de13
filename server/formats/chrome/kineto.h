#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/formats/chrome/event.h"
#include "server/formats/gpu/gpu_recorder.h"

// What the categories and arguments of PyTorch's profiler mean.
namespace rankscope::chrome {

/// What the source says that a slot is.
enum class SlotKind : std::uint8_t {
  host,
  runtime_call,
  bookkeeping,
  kernel,
  copy,
  gpu_annotation,
  gpu_wait
};
SlotKind slot_kind_of(std::string_view category);
constexpr bool is_on_gpu(SlotKind kind) { return kind >= SlotKind::kernel; }
MeaningHints hints_of(SlotKind kind);

/// Whether it is the profiler's own span around the recording, or a mark of its ends.
bool frames_recording(const Event& event);

/// The id of a flow from a launch to its GPU work, which is their correlation id.
std::optional<std::uint64_t> launch_flow_id(const Event& event);

std::optional<std::uint64_t> count_in(Json value);

/// From the `args` of an NCCL kernel, or of a call around its launch. `scan_event` knows these keys too.
CommunicationFacts communication_facts(Json args, TraceSink& sink);

}  // namespace rankscope::chrome
