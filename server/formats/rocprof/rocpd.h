#pragma once

#include "server/formats/rocprof/rocpd_runs.h"

namespace rankscope::rocprof {

/// When the first process of each host started. Its times are to count from then. Empty for a single host.
using HostStarts = std::map<std::string, Time>;

void list_rocpd_tables(TraceDatabase& database, const HostStarts& host_starts, const TableVisitor& visit);

/// Reads all runs of a database of rocprofv3. Throws if its schema is newer than those that are known.
void read_rocpd(TraceDatabase& database, const HostStarts& host_starts, Timeline& timeline, TraceSink& sink);

}  // namespace rankscope::rocprof
