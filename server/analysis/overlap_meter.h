#pragma once

#include <deque>
#include <vector>

#include "server/query/subject.h"

namespace rankscope {

struct Overlap {
  Time busy = 0;           ///< The leading track or a GPU stream works.
  Time communication = 0;  ///< Some track is in a call that involves other processes.
  Time exposed = 0;        ///< The same, while nothing computes: no stream if there are any, else no thread.
};

/// Lays the selected tracks of one process side by side. Not thread-safe.
class OverlapMeter {
 public:
  OverlapMeter(const Trace& trace, TrackId leader, const PlaceFilter& places);

  Overlap measure(Interval window);

 private:
  struct Lane {
    Lane(const Trace& trace, TrackId track)
        : steps(trace.steps(track)), cursor(steps), side(trace.track(track).side()) {}

    StepSource steps;
    StepCursor cursor;
    Side side;
    unsigned when_working = 0;  ///< States.
    bool is_leader = false;
  };
  /// A lane goes from some states to others.
  struct Change {
    Time time;
    unsigned from;
    unsigned to;
  };
  void add_changes(Lane& lane, Interval window);

  const CallTree& tree_;
  std::deque<Lane> lanes_;
  std::vector<Change> changes_;
};

}  // namespace rankscope
