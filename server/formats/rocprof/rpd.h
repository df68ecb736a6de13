#pragma once

#include "server/formats/rocprof/common.h"

/// The traces of rocmProfileData's runTracer.sh.
namespace rankscope::rocprof {

bool is_rpd(const TraceDatabase& database);
void list_rpd_tables(TraceDatabase& database, const TableVisitor& visit);
void read_rpd(TraceDatabase& database, Timeline& timeline, TraceSink& sink);

}  // namespace rankscope::rocprof
