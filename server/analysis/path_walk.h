#pragma once

#include <functional>

#include "server/dependencies/inquiry.h"

namespace rankscope {

/// Walks the critical path backwards, from the lead that works last among the processes of `mains`, and hands
/// over its stretches, latest first and in corrected time. It stays on a track until that has waited, and
/// goes on with what it waited for: another process, another thread, a GPU's work, or the host that launched
/// it.
void walk_critical_path(Inquiry& inquiry, std::span<const TrackId> mains,
                        const std::function<void(TrackId, Stretch)>& visit);

}  // namespace rankscope
