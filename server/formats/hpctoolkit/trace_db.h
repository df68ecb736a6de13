#pragma once

#include <optional>
#include <vector>

#include "server/formats/hpctoolkit/database.h"
#include "server/formats/hpctoolkit/line.h"

namespace rankscope::hpctoolkit {

struct TraceDb {
  std::vector<Line> lines;
  std::optional<TickRange> stated_range;
};

/// Lists the lines of a version 4 or interim database.
TraceDb read_trace_db(const Database& database, KindNames kinds, TraceSink& sink);

}  // namespace rankscope::hpctoolkit
