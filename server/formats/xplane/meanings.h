#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/formats/xplane/stats.h"
#include "server/model/roles.h"

/// What XLA's planes, lines and events are.
namespace rankscope::xplane {

/// The N of "/device:GPU:N", "/device:TPU:N" and the like.
std::optional<std::uint32_t> device_of_plane(std::string_view plane);

enum class LineUse : std::uint8_t {
  thread,
  stream,      ///< Kernels and copies, as a GPU ran them.
  operations,  ///< XLA's operations, as a TPU ran them.
  steps,
  ranges,  ///< They label a device's work, and repeat its time.
  other,   ///< Of neither a host's thread nor a device.
};

LineUse use_of_line(std::string_view plane, std::string_view line);

/// "all-reduce" for an operation of that `category`, or named "%psum.7 = f32[8] all-reduce(...)" or
/// "all-reduce.7".
std::string_view opcode_of(std::string_view long_name, std::string_view category);

/// What an operation is on the device that runs it.
Role role_of_operation(std::string_view opcode);

/// The collective that an operation carries out from beginning to end, if any.
CollectiveKind collective_of(std::string_view opcode);

/// What an event on such a line is: a role on the host for a thread, and else one on the device. `operation`
/// is the result of `role_of_operation`.
Role role_of_event(LineUse line, std::string_view name, Role operation, const EventFacts& facts);

}  // namespace rankscope::xplane
