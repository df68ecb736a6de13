#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope::paraver {

/// Null unless `paths` hold a .prv file; throws if they hold several. A large file that is not compressed is
/// divided by its tasks.
std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope::paraver
