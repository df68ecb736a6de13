#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/query/subject.h"

namespace rankscope {

/// The functions whose outermost calls are iterations: `ProfilerStep#N`, or else the function that recurs on
/// `track` and takes most time. None if nothing recurs.
std::optional<FunctionSet> recognise_iterations(Query& query, TrackId track);

struct Iteration {
  Interval time;
  ContextId context = kIdle;
  FunctionId function = kNone;
};

/// The iterations of one track, in order.
class IterationCursor {
 public:
  /// `marks` tells which contexts lie in an iteration, and must outlive it. It starts before step
  /// `first_step`.
  IterationCursor(const Trace& trace, TrackId track, std::span<const std::uint8_t> marks,
                  std::uint64_t first_step = 0);

  /// None at the end.
  std::optional<Iteration> next();
  /// From where another cursor would go on.
  std::uint64_t step() const { return step_; }

 private:
  /// Moves to the next step that is, or is not, in an iteration. False if there is none.
  bool find(bool marked);

  const CallTree& tree_;
  StepSource steps_;
  std::span<const std::uint8_t> marks_;
  std::uint64_t step_;
  std::uint64_t loaded_ = UINT64_MAX;
  StepBlock block_;
};

/// One iteration of a whole selection.
struct IterationWindow {
  std::uint64_t number = 0;
  std::string name;  ///< Of the function that marks it.
  Interval time;
};

/// The iterations of a typical process among `tracks` that begin in `window`, at most `limit`. Each lasts
/// until the next begins, and none reaches past the window.
std::vector<IterationWindow> iteration_windows(Query& query, std::span<const TrackId> tracks, Interval window,
                                               std::uint64_t limit);

/// "ProfilerStep#12", or "iteration 12 of `timestep`". Empty if the track is in no iteration at that time.
std::string iteration_at(Query& query, TrackId track, Time time);

}  // namespace rankscope
