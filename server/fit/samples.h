#pragma once

#include <array>
#include <map>

#include "server/fit/call_times.h"
#include "server/query/selection.h"

namespace rankscope {

/// In the order of smpi/os, smpi/ois and smpi/or.
enum class CallKind : std::uint8_t { send, isend, receive };
inline constexpr std::size_t kCallKinds = 3;

/// The calls of one kind whose time is overhead alone, and how many others there were.
struct CallSamples {
  CallTimes times;
  std::uint64_t too_large = 0;  ///< Such messages are not detached, so their calls wait.
  std::uint64_t too_early = 0;  ///< Receives that may have waited for their message.

  auto fields() { return std::tie(times, too_large, too_early); }
};

struct SampleScope {
  Interval window;
  PlaceFilter places;
  bool by_host = false;
  std::uint64_t detached_threshold = 0;

  auto fields() { return std::tie(window, places, by_host, detached_threshold); }
};

/// By host and kind. Unless `by_host`, the host is kNone.
using SamplesByHost = std::map<std::pair<StringId, CallKind>, CallSamples>;

SamplesByHost sample_calls(Query& query, const SampleScope& scope);

}  // namespace rankscope
