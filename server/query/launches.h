#pragma once

#include <functional>
#include <span>

#include "server/query/subject.h"

/// GPU work together with the call stack that launched it.
namespace rankscope {

/// One kernel or copy. It holds only during the call that gets it.
struct Launch {
  TrackId thread;
  Time time;
  std::span<const Slot> stack;  ///< Of the thread at that time, outermost first.
  std::size_t callers;          ///< How many of those lie outside the launch call.
  const SlotCursor& calls;      ///< For the attributes of the stack's slots.
  TrackId stream;
  Slot work;
};

/// Which launches count. Packable.
struct LaunchScope {
  /// The window is that of the launch. Work is under a function if that is on the launch's stack, or if the
  /// launching thread's outermost call lies wholly within a call of it on the main thread, as those of a
  /// backward pass do.
  TimeScope time;
  PlaceFilter places;  ///< Must pass the thread or the stream.

  auto fields() { return std::tie(time, places); }
};

bool has_launches(const Trace& trace);

/// Visits the launches of some of `Trace::flows()`. They come in stretches of one thread, in the order of
/// time. Memory is bounded, and it costs about one pass over the steps of the threads and streams.
void for_each_launch(const Trace& trace, std::span<const Item> tables, const LaunchScope& scope,
                     const Worker& worker, const std::function<void(const Launch&)>& visit);

}  // namespace rankscope
