#pragma once

#include "server/diagnose/wait_tracer.h"

namespace rankscope {

/// Looks at the threads of a process at one instant, and charges those that rest to one that does not.
/// `weight` is what the instant stands for. Where that thread waits for another process, the tracer gets its
/// wait.
void probe_threads(Investigation& at, const Team& team, Time time, Time weight, WaitTracer& tracer,
                   std::vector<Delay>& delays);

}  // namespace rankscope
