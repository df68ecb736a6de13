#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/model/roles.h"

/// What rocprofv3, rocprof-sys and omnitrace mean by their categories, annotations and names of tracks.
namespace rankscope::perfetto {

enum class RocmActivity : std::uint8_t {
  other,
  runtime_call,  ///< Its flow's id is its correlation id.
  kernel,
  copy,
  device_operation,  ///< Of omnitrace: a kernel, a copy or a barrier.
};

RocmActivity activity_of(std::string_view category);

/// The text of an event's annotation of that name, or an empty one.
using Annotations = std::function<std::string(std::string_view name)>;

/// Whether what follows may ask for the annotation of this name.
bool tells_of_gpu(std::string_view annotation);

/// Requires an activity of a GPU.
Role role_on_gpu(RocmActivity activity, std::string_view name, const Annotations& annotations);

/// What the work on a track says of its GPU. Agents number CPUs and GPUs together.
struct GpuClues {
  bool has_kernels = false;
  bool copies_to_host = false;
  std::optional<std::uint32_t> agent;

  /// Of the first kernel or, without one, the first copy.
  static GpuClues of(Role role, std::string_view name, const Annotations& annotations);
};

struct GpuTrack {
  std::string_view name;
  GpuClues clues;
  std::uint32_t device = 0;
};

/// Gives the tracks of one process their devices, so that a GPU's copies and kernels have the same.
void find_devices(std::span<GpuTrack> tracks);

/// The tid of "THREAD 1 (4711)", which rocprofv3 does not describe as a thread.
std::optional<std::int64_t> tid_in_name(std::string_view track);

}  // namespace rankscope::perfetto
