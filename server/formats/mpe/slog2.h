#pragma once

#include "server/formats/mpe/log_file.h"

namespace rankscope::mpe {

/// Reads a whole SLOG-2 file. Throws Damage if the tables that it needs are lost.
void read_slog2(LogFile& file, TraceSink& sink);

}  // namespace rankscope::mpe
