#pragma once

#include "server/formats/otf2/archive.h"
#include "server/model/sink.h"

namespace rankscope::otf2 {

/// Reads the locations of one process, with one file open at a time.
void read_process(const Archive& archive, ProcessIndex process, TraceSink& sink);

}  // namespace rankscope::otf2
