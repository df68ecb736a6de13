#pragma once

#include "server/diagnose/spending.h"

namespace rankscope {

/// When the waiter of a dependency was last level with its partner, by its own clock: at the end of a
/// collective that both were in, or of a message between them. What they did differently since then explains
/// the wait.
///
/// It looks into no slice before `earliest`. Without a meeting it gives the begin of their records.
Time last_meeting(Investigation& at, const Dependency& dependency, std::uint32_t earliest);

}  // namespace rankscope
