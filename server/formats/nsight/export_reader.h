#pragma once

#include "server/formats/nsight/export.h"

namespace rankscope::nsight {

bool is_export(TraceDatabase& database);

/// By the keys of processes.
using Ranks = std::map<std::int64_t, std::uint32_t>;
Ranks recorded_ranks(TraceDatabase& database);
/// Older exports have only the name "MPI Rank N" on the thread that calls MPI_Init.
Ranks ranks_in_thread_names(TraceDatabase& database);

void list_event_tables(TraceDatabase& database, const TableVisitor& visit);

/// Returns when the capture began, in nanoseconds since 1970, or 0 if that is unknown.
Time read_export(TraceDatabase& database, const Ranks& ranks, Timeline& timeline, TraceSink& sink);

}  // namespace rankscope::nsight
