#include "server/import/track_recorder.h"

#include <fmt/core.h>

#include "common/intervals.h"

namespace rankscope {
namespace {

/// A call with more arrows than this is not waiting for any one of them.
constexpr std::size_t kMostEndsInCall = 1 << 16;

/// What the source says, and else a hull of nothing.
Interval life_of(const DefinedTrack& track) {
  const Interval life = track.info.life.value_or(kEmptyHull);
  return track.lane == 0 && is_valid_time(life.begin) && is_valid_time(life.end) ? life : kEmptyHull;
}

}  // namespace

[[gnu::cold, gnu::noinline]] void RecorderContext::warn(WarningKind kind, std::string_view what,
                                                        std::uint32_t track, Time time) const {
  warnings.add_lazily(kind, time, [&] {
    const TrackInfo& info = catalog.tracks[track].info;
    std::string place = fmt::format("\"{}\"", info.name);
    if (info.process != ProcessRef::none) {
      const ProcessInfo& process = catalog.processes[static_cast<std::uint32_t>(info.process)];
      const std::string owner = process.rank           ? fmt::format("rank {}", *process.rank)
                                : process.name.empty() ? process.key
                                                       : process.name;
      place = info.name.empty() ? owner : fmt::format("{} of {}", place, owner);
    }
    return Incident{std::string(what), time, "on " + place};
  });
}

void TrackRecorder::step(Time time, ContextId context) {
  if (time < steps_.last_time()) [[unlikely]] {
    context_.warn("time_runs_backwards",
                  "an event is earlier than the one before it and was moved to that time", track_, time);
    time = steps_.last_time();
  }
  if (!ends_.empty()) release_ends(time);
  steps_.add(context_.file, time, context);
}

void TrackRecorder::enter(Time time, FunctionId function, AttributesRef attributes, AttributesRef more) {
  if (context_.tree.height(steps_.last_context()) == kMaxDepth) [[unlikely]] {
    context_.warn("stack_too_deep", "a call more than 65,535 deep is counted as part of its caller", track_,
                  time);
    ++too_deep_;
    return;
  }
  if (steps_.steps() == 0) [[unlikely]] {
    if (const Interval life = life_of(context_.catalog.tracks[track_]); life.begin < time)
      step(life.begin, kIdle);
  }
  step(time, context_.tree.child(steps_.last_context(), function));
  if (context_.infers_collectives && collective_ == kIdle && is_collective_call(context_.meaning(function))) {
    collective_ = steps_.last_context();
    collective_begin_ = steps_.last_time();
  }
  if (attributes != AttributesRef::none) steps_.attach(static_cast<std::uint64_t>(attributes));
  if (more != AttributesRef::none) steps_.attach(static_cast<std::uint64_t>(more));
}

void TrackRecorder::leave(Time time) {
  if (too_deep_ > 0) {
    --too_deep_;
  } else if (steps_.last_context() == kIdle) {
    context_.warn("end_without_begin", "the end of a call has no begin and was dropped", track_, time);
  } else {
    const ContextId left = steps_.last_context();
    step(time, context_.tree.parent(left));
    if (left == collective_) infer_collective(steps_.last_time());
  }
}

[[gnu::noinline]] void TrackRecorder::infer_collective(Time end) {
  const FunctionId function = context_.tree.function(std::exchange(collective_, kIdle));
  context_.spill.add({{context_.first_id,
                       kNoSequence,
                       context_.meaning(function).collective,
                       {collective_begin_, end, kNone, track_, function}},
                      Grouping::presumed});
}

void TrackRecorder::sample(Time time, ContextId context) {
  sampled_ = true;
  step(time, context);
}

void TrackRecorder::add_end(const Half& half) {
  if (steps_.last_context() == kIdle || half.end.time < steps_.last_time())
    return context_.arrows.add(Half(half));
  if (ends_.size() == kMostEndsInCall) release_ends(half.end.time);
  MessageEnd& end = ends_.emplace_back(half).end;
  end.call_begin = steps_.last_time();
  end.function = innermost();
}

[[gnu::noinline]] void TrackRecorder::release_ends(Time call_end) {
  for (Half& half : ends_) {
    if (half.end.time <= call_end) {
      half.end.call_end = call_end;
    } else {  // The call was over by then.
      half.end.call_begin = half.end.time;
      half.end.function = kNone;
    }
    context_.arrows.add(half);
  }
  ends_.clear();
}

void TrackRecorder::close(Time time) {
  if (sampled_ && steps_.last_context() != kIdle) step(steps_.last_time(), kIdle);
  time = std::max(time, steps_.last_time());
  while (steps_.last_context() != kIdle) {
    context_.warn("unclosed_slot", "a call never ends, and was closed where its track ends", track_, time);
    leave(time);
  }
  DefinedTrack& track = context_.catalog.tracks[track_];
  if (const Time end = life_of(track).end; steps_.steps() > 0 && end > steps_.last_time()) step(end, kIdle);
  track.sampled = sampled_;
  track.layout.writer = 0;  // The only thread of its catalog.
  steps_.finish(context_.file, track.layout);
}

}  // namespace rankscope
