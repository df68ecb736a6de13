#include "server/analysis/overlap_meter.h"

namespace rankscope {
namespace {

constexpr unsigned kBusy = 1;
constexpr unsigned kComputing = 2;
constexpr unsigned kCommunicating = 4;

/// How many lanes are in one state.
struct StateCount {
  unsigned state;
  int lanes = 0;

  void change(unsigned from, unsigned to) {
    lanes += ((to & state) != 0 ? 1 : 0) - ((from & state) != 0 ? 1 : 0);
  }
};

}  // namespace

OverlapMeter::OverlapMeter(const Trace& trace, TrackId leader, const PlaceFilter& places)
    : tree_(trace.tree()) {
  const auto is_stream = [&](TrackId track) {
    return trace.track(track).side() == Side::gpu && places(kNone, track);
  };
  const bool has_streams = std::ranges::any_of(sibling_tracks(trace, leader), is_stream);
  for (const TrackId track : sibling_tracks(trace, leader)) {
    if (!places(kNone, track) || (trace.track(track).kind() == TrackKind::other && !is_stream(track)))
      continue;
    Lane& lane = lanes_.emplace_back(trace, track);
    lane.is_leader = track == leader;
    lane.when_working = (track == leader || is_stream(track) ? kBusy : 0) |
                        (has_streams == is_stream(track) ? kComputing : 0);
  }
}

void OverlapMeter::add_changes(Lane& lane, Interval window) {
  unsigned states = 0;
  const auto enter = [&](Time time, ContextId context) {
    const Role role = tree_.role(context, lane.side);
    // Where only the communication is recorded, the work lies between the calls.
    const bool is_between_calls = lane.is_leader && context == kIdle;
    const bool works =
        lane.side == Side::gpu
            ? is_gpu_work(role)
            : is_between_calls || (!tree_.waiting(context) && role != Role::step && role != Role::annotation);
    const unsigned next = involves_other_processes(role) ? kCommunicating : works ? lane.when_working : 0;
    if (next != states) changes_.push_back({time, std::exchange(states, next), next});
  };
  const auto earlier = static_cast<std::ptrdiff_t>(changes_.size());
  lane.cursor.seek(window.begin);
  enter(window.begin, lane.cursor.context());
  lane.cursor.advance_to(window.end, enter);
  if (states != 0) changes_.push_back({window.end, states, 0});
  std::ranges::inplace_merge(changes_, changes_.begin() + earlier, {}, &Change::time);
}

Overlap OverlapMeter::measure(Interval window) {
  changes_.clear();
  for (Lane& lane : lanes_) add_changes(lane, window);
  StateCount busy{kBusy};
  StateCount computing{kComputing};
  StateCount communicating{kCommunicating};
  Overlap overlap;
  Time now = window.begin;
  for (const Change& change : changes_) {
    const Time length = change.time - now;
    now = change.time;
    if (busy.lanes > 0) overlap.busy += length;
    if (communicating.lanes > 0) overlap.communication += length;
    if (communicating.lanes > 0 && computing.lanes == 0) overlap.exposed += length;
    for (StateCount* count : {&busy, &computing, &communicating}) count->change(change.from, change.to);
  }
  return overlap;
}

}  // namespace rankscope
