#pragma once

#include <algorithm>

#include "server/formats/paje/types.h"
#include "server/model/sink.h"

namespace rankscope::paje {

/// The stack of one state type in one container.
///
/// A pop reaches the sink only with the track's next event, because SMPI writes the end of a link just after
/// the pop of the MPI_Wait that it belongs to.
class StateTrack {
 public:
  const Type* type = nullptr;  ///< Null while only links or events have used the track.
  TrackRef ref = TrackRef::none;
  bool is_foreign = false;  ///< Another share takes it, so only its depth matters here.

  void push(TraceSink& sink, Time time, FunctionRef function, AttributesRef attributes) {
    settle(sink);
    if (!is_foreign) sink.enter(ref, time, function, attributes);
    latest_ = std::max(latest_, time);
    ++depth_;
  }

  void set(TraceSink& sink, Time time, FunctionRef function, AttributesRef attributes) {
    reset(sink, time);
    push(sink, time, function, attributes);
    has_set_state_ = true;
  }

  /// False if nothing is open.
  bool pop(TraceSink& sink, Time time) {
    if (depth_ == 0) return false;
    settle(sink);
    held_pop_ = time;
    latest_ = std::max(latest_, time);
    if (--depth_ == 0) has_set_state_ = false;
    return true;
  }

  /// For a foreign track: follows a push or a pop. False, with nothing done, if no pushed state is open to
  /// pop.
  bool deepen(int change) {
    if (static_cast<std::int64_t>(pushed()) + change < 0) return false;
    depth_ += change;
    return true;
  }

  void reset(TraceSink& sink, Time time) {
    while (depth_ > 0) pop(sink, time);
  }

  /// Passes on the pop that is held back, unless it is at `except`.
  void settle(TraceSink& sink, Time except = kNoPop) {
    if (held_pop_ == kNoPop || held_pop_ == except) return;
    if (!is_foreign) sink.leave(ref, held_pop_);
    held_pop_ = kNoPop;
  }

  /// Ends what is open at `time`, or at the track's latest time if that is later.
  void close(TraceSink& sink, Time time) {
    if (ref == TrackRef::none) return;
    reset(sink, std::max(time, latest_));
    settle(sink);
    sink.close_track(ref, std::max(time, latest_));
  }

  /// How many open states still expect a pop.
  std::uint64_t pushed() const { return depth_ - (has_set_state_ ? 1 : 0); }

 private:
  static constexpr Time kNoPop = kTimeLimit;

  Time held_pop_ = kNoPop;
  Time latest_ = -kTimeLimit;
  std::uint64_t depth_ = 0;
  bool has_set_state_ = false;
};

}  // namespace rankscope::paje
