#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope::hpctoolkit {

/// Opens an HPCToolkit database, given its folder or any of its main files. Null if the paths are none.
std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope::hpctoolkit
