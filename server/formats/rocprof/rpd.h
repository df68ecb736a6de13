#pragma once

#include "server/formats/rocprof/common.h"

/// The traces of rocmProfileData's runTracer.sh.
namespace rankscope::rocprof {

bool is_rpd(const TraceDatabase& database);
void read_rpd(TraceDatabase& database, Timeline& timeline, TraceSink& sink);

}  // namespace rankscope::rocprof
