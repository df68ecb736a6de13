#pragma once

#include <string>

#include "server/app/options.h"

namespace rankscope::app {

/// Lists or clears caches, and returns them as a line of JSON.
std::string run_cache_tool(const Options& options);

}  // namespace rankscope::app
