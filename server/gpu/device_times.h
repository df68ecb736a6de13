#pragma once

#include <map>
#include <vector>

#include "server/dependencies/inquiry.h"

namespace rankscope {

enum class IdleCause : std::uint8_t { host, dependency, latency, unknown };

struct IdleTime {
  Time time = 0;
  Interval longest;
  TrackId host = kNone;  ///< During the longest.

  void add(const IdleTime& more);
};

struct TimedCopy {
  Time length = 0;
  Time begin = 0;
  TrackId track = kNone;

  auto operator<=>(const TimedCopy&) const = default;
};

/// Where the span of one GPU goes: the time from its first work to the end of its last, within the window.
struct DeviceTimes {
  Interval span = kEmptyHull;
  Time compute = 0;
  Time exposed_communication = 0;
  Time exposed_copy = 0;
  Time communication = 0;
  std::uint64_t launches = 0;
  __int128 launch_delay = 0;
  std::map<std::pair<IdleCause, FunctionId>, IdleTime> idle;
  std::vector<TimedCopy> longest_copies;  ///< Of those that no kernel hides; longest first.

  void merge(DeviceTimes&& more);
  auto fields() {
    return std::tie(span, compute, exposed_communication, exposed_copy, communication, launches, launch_delay,
                    idle, longest_copies);
  }
};

/// For the GPUs of the processes of `mains` that have any time in the window, each by its first stream.
std::map<TrackId, DeviceTimes> measure_devices(Query& query, const Question& question,
                                               std::vector<TrackId> mains);

}  // namespace rankscope
