#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope::mpe {

/// Opens the one SLOG-1, CLOG2 or SLOG-2 file among `paths` or in their folders. Null if there is none.
std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope::mpe
