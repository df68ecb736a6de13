#pragma once

#include "server/formats/mpe/log_file.h"

namespace rankscope::mpe {

/// Reads a whole CLOG2 file. Throws Damage if the tables that it needs are lost.
void read_clog2(LogFile& file, TraceSink& sink);

}  // namespace rankscope::mpe
