#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

/// The track events of Perfetto's protobuf traces. See docs/formats/perfetto.md.
namespace rankscope::perfetto {

/// Null unless `paths` hold such traces.
std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope::perfetto
