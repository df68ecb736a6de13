#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope {

/// Recognises the trace that `paths` (files or folders) form together, by content.
/// Throws if a path is missing, or the format is unknown or not one that we read.
std::unique_ptr<Reader> open_reader(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope
