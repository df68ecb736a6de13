#pragma once

#include <cstdint>
#include <vector>

#include "server/formats/hpctoolkit/database.h"
#include "server/formats/hpctoolkit/line.h"

namespace rankscope::hpctoolkit {

/// Lists the lines of a database whose traces are .hpctrace files, loose or merged into experiment.mt.
/// It keeps one file open at a time.
std::vector<Line> read_hpctraces(const Database& database, std::uint32_t ns_per_tick, TraceSink& sink);

}  // namespace rankscope::hpctoolkit
