#pragma once

#include <memory>
#include <vector>

#include "server/query/subject.h"

namespace rankscope {

/// A time in which a track's stack does not change.
struct Stretch {
  Interval time;
  ContextId context = kIdle;
};

/// Answers many small questions about tracks at nearby times, by keeping some decoded blocks. Not
/// thread-safe.
class TrackReader {
 public:
  explicit TrackReader(const Trace& trace) : trace_(trace), kept_(kKeptTracks) {}
  /// This thread's instance.
  static TrackReader& of(const Trace& trace) { return thread_scratch<TrackReader>(trace, trace); }

  /// The one that holds `time`; of steps at one time, the last holds. Before and after the track's life it is
  /// idle, and open on one side.
  Stretch stretch_at(TrackId track, Time time);
  /// When the step began that holds just before `time`, if it is in `function`; else `time`.
  Time in_function_since(TrackId track, FunctionId function, Time time);
  /// Adds what a track spent in a window. Calls are not counted reliably.
  void add_times(TrackId track, Interval window, TotalsAccumulator& totals);

 private:
  static constexpr std::size_t kKeptTracks = 2048;
  struct Kept {
    TrackId track = kNone;
    std::uint32_t step = 0;  ///< The one last asked for.
    StepBlock block;
  };
  /// Requires a time in the track's life.
  const StepBlock& block_at(TrackId track, Time time);

  const Trace& trace_;
  std::vector<std::unique_ptr<Kept>> kept_;
};

/// Tells whether what a track did at an instant is part of a subject, its window apart. Not thread-safe.
class SubjectFilter {
 public:
  SubjectFilter(const Trace& trace, const Subject& subject);

  bool operator()(ProcessId process, TrackId track, Time time) const {
    return (places_.passes_all() || places_(process, track)) && (under_.empty() || is_under(track, time));
  }

 private:
  bool is_under(TrackId track, Time time) const;

  const Trace& trace_;
  const PlaceFilter& places_;
  std::vector<std::uint8_t> under_;
};

}  // namespace rankscope
