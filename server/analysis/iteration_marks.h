#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/analysis/call_period.h"
#include "server/query/subject.h"

namespace rankscope {

/// What the iterations of a trace are. With neither, it has none.
struct IterationMarks {
  std::optional<FunctionSet> functions;  ///< Their outermost calls.
  std::shared_ptr<const CallPeriod> period;
};

/// `ProfilerStep#N`; or else the function that recurs on `track` and takes most time; or else, if there is
/// none or it only fills the time between other calls, the period of the calls that communicate.
IterationMarks recognise_iterations(Query& query, TrackId track);

struct Iteration {
  Interval time;
  ContextId context = kIdle;
  FunctionId function = kNone;
};

/// The iterations of one track, in order.
class IterationCursor {
 public:
  /// `marks` tells which contexts lie in a call that marks iterations, and must outlive it. An iteration is
  /// such a call; or, if `between_calls` is above 0, it lasts from the end of one to the end of the call that
  /// many later. `first_step` is 0, or the `step` of another cursor.
  IterationCursor(const Trace& trace, TrackId track, std::span<const std::uint8_t> marks,
                  std::uint32_t between_calls = 0, std::uint64_t first_step = 0);

  /// None at the end.
  std::optional<Iteration> next();
  /// From where another cursor would go on.
  std::uint64_t step() const { return step_; }

 private:
  std::optional<Iteration> next_call();
  /// Moves to the next step that is, or is not, in an iteration. False if there is none.
  bool find(bool marked);

  const CallTree& tree_;
  StepSource steps_;
  std::span<const std::uint8_t> marks_;
  std::uint32_t between_calls_;
  std::uint64_t step_;
  std::uint64_t loaded_ = UINT64_MAX;
  StepBlock block_;
};

/// One iteration of a whole selection.
struct IterationWindow {
  std::uint64_t number = 0;
  std::string name;  ///< Of the function that marks it, or whose call ends it.
  Interval time;
};

/// The iterations of a typical process among `tracks` that begin in `window`, at most `limit`. Each lasts
/// until the next begins, and none reaches past the window.
std::vector<IterationWindow> iteration_windows(Query& query, std::span<const TrackId> tracks, Interval window,
                                               std::uint64_t limit);

/// "ProfilerStep#12", "iteration 12 of `timestep`", or for a period of calls "iteration 12". Empty if the
/// track is in no iteration at that time.
std::string iteration_at(Query& query, TrackId track, Time time);

}  // namespace rankscope
