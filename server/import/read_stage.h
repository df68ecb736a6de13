#pragma once

#include <string>
#include <vector>

#include "server/import/source.h"
#include "server/import/stage.h"
#include "server/import/writer_catalog.h"

namespace rankscope {

/// The ranks read the parts of a source. `reader` is the front rank's, and `part_sizes` has been called on
/// it.
std::vector<WriterCatalog> read_parts(Executor& executor, const StageSetting& setting, const Source& source,
                                      const std::shared_ptr<Reader>& reader,
                                      std::vector<std::uint64_t> part_sizes, const std::string& user_rules);

}  // namespace rankscope
