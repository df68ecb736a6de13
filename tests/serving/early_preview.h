#pragma once

#include <memory>
#include <string>

#include "server/store/trace.h"

namespace rankscope::testing {

/// Imports `path`, and makes the preview of `bytes` as soon as it is offered. Null if none is.
std::shared_ptr<const Trace> early_preview(const std::string& path, std::uint64_t bytes = 1);

}  // namespace rankscope::testing
