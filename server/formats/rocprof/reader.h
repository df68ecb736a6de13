#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope::rocprof {

/// Null unless `paths` hold databases of rocprofv3 (rocpd) or of rocmProfileData (RPD). Each file is a part.
std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options);

/// For the folder that rocprofv3 was given, in which it makes one for each host. Null unless each database
/// one level down lies in the folder of its host, or each is of another rank.
std::unique_ptr<Reader> open_below(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope::rocprof
