#pragma once

#include <string>
#include <vector>

#include "server/import/definitions.h"
#include "server/import/source.h"
#include "server/import/stage.h"

namespace rankscope {

/// The ranks read the parts of a source. `reader` is the front rank's, and `part_sizes` has been called on
/// it.
std::vector<Definitions> read_parts(Executor& executor, const StageSetting& setting, const Source& source,
                                    const std::shared_ptr<Reader>& reader,
                                    std::vector<std::uint64_t> part_sizes);

}  // namespace rankscope
