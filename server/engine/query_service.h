#pragma once

#include <memory>

#include "common/service.h"
#include "server/engine/served_traces.h"

namespace rankscope {

/// Answers each request of each client as a task.
std::unique_ptr<Service> make_query_service(Tasks& tasks, ServedTraces& traces);

}  // namespace rankscope
