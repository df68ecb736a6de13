#pragma once

#include <cstdint>

namespace rankscope {

/// Numbers in a finished trace. They depend on the trace alone, never on who read which part.
using TrackId = std::uint32_t;
using ProcessId = std::uint32_t;  ///< The MPI rank, where there is one; so not dense.
using FunctionId = std::uint32_t;
using ContextId = std::uint32_t;
using StringId = std::uint32_t;

/// No track, process, function or string.
inline constexpr std::uint32_t kNone = UINT32_MAX;
/// The root of the calling-context tree: an empty stack.
inline constexpr ContextId kIdle = 0;

inline constexpr std::int64_t kNoTag = INT64_MIN;

/// Numbered as in the protocol.
enum class Category : std::uint8_t { compute, communication, synchronisation, io, gpu };
inline constexpr int kCategoryCount = 5;

/// The first three are numbered as in the protocol.
enum class ArrowKind : std::uint8_t {
  message,
  flow,
  wiring,
  launch,           ///< From a host call to the GPU work that it started. Listings count it as a flow.
  unreceived_send,  ///< Its receive was not recorded, so it has only the receiver's process.
};
constexpr bool is_flow(ArrowKind kind) { return kind == ArrowKind::flow || kind == ArrowKind::launch; }

/// The `main` track is the first thread of a process, in each of its recordings. `other` is what is no thread
/// of execution, such as a group of asynchronous events or an extra lane.
enum class TrackKind : std::uint8_t { main, thread, gpu, other };

}  // namespace rankscope
