#pragma once

#include <functional>

#include "server/query/subject.h"

namespace rankscope {

/// Walks the critical path backwards from the end of `window` on track `last`, and hands over its pieces,
/// latest first. It stays on a track until it meets the end of a wait, and then goes on with the culprit.
/// Main threads stand in for their servants. Only a bounded number of waits is held at a time.
void walk_critical_path(Query& query, const PlaceFilter& places, Interval window, TrackId last,
                        const std::function<void(TrackId, Interval)>& on_piece);

}  // namespace rankscope
