#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope::otf2 {

/// Opens the archive that `paths` name, by its anchor file or by a folder. Null if they name none.
std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope::otf2
