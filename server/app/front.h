#pragma once

#include "server/app/options.h"
#include "server/engine/engine.h"

namespace rankscope::app {

/// Rank 0's part: opens the trace, runs the engine and serves clients until something ends the server.
/// Throws if it could not start or the trace could not be opened. Either way the other ranks are told to end.
void run_front(Engine& engine, const Options& options);

}  // namespace rankscope::app
