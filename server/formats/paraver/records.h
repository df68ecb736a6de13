#pragma once

#include "server/formats/paraver/labels.h"
#include "server/model/reader.h"

namespace rankscope::paraver {

/// Reads a whole .prv file, and gives the sink what concerns its share of the tasks. Share 0 reports what
/// concerns no task.
void read_records(InputStream& input, const Labels& labels, const ReadOptions& options, TraceSink& sink);

}  // namespace rankscope::paraver
