#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope::chrome {

/// Null unless `paths` hold Chrome Trace Event JSON. Each file is a part. Where a folder has no trace of its
/// own, those in the folders below it are taken; it throws if they do not seem to belong together.
std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope::chrome
