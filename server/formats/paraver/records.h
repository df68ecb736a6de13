#pragma once

#include <cstddef>

#include "server/formats/paraver/labels.h"
#include "server/model/reader.h"

namespace rankscope::paraver {

/// Every `count`-th task, from task `number` on.
struct Share {
  std::size_t number = 0;
  std::size_t count = 1;
};

/// Reads a whole .prv file, and gives the sink what concerns `share`. Share 0 reports what concerns no task.
void read_records(InputStream& input, const Labels& labels, const ReadOptions& options, Share share,
                  TraceSink& sink);

}  // namespace rankscope::paraver
