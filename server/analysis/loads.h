#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/analysis/blame.h"
#include "server/query/subject.h"

namespace rankscope {

/// How one track spent a subject's time.
struct Load {
  TrackId track = kNone;
  ContextId role = kIdle;  ///< Of a thread that is not a main one: the outermost call with most of its time.
  Time useful = 0;
  Time waiting = 0;
};

/// What a track spent in a scope. A main thread works in the gaps between its calls, since many tracers
/// record nothing but MPI.
Times times_in_scope(const Trace& trace, TrackId track, const TimeScope& scope, const Worker& worker);

/// In the order of `tracks`.
std::vector<Load> measure_loads(Query& query, const TimeScope& scope, const std::vector<TrackId>& tracks);

/// The figures of the POP centre of excellence.
struct Efficiency {
  std::uint32_t processes = 0;
  Time runtime = 0;
  Time waiting = 0;  ///< Of all tracks.
  std::optional<double> load_balance;
  std::optional<double> communication;
  std::optional<double> parallel;

  /// The time of all processes.
  double capacity() const { return static_cast<double>(runtime) * processes; }
};

/// Requires loads that are sorted by track.
Efficiency efficiency_of(const Trace& trace, const TimeScope& scope, std::span<const Load> loads);

}  // namespace rankscope
