#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope::nsight {

/// Null unless `paths` hold an SQLite export of Nsight Systems. Each file is a part, and so is each report
/// (.nsys-rep) that has no export beside it.
std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options);

/// The same where there are only reports. Reading those needs `nsys`, so any other trace beside them is the
/// better choice.
std::unique_ptr<Reader> open_reports(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope::nsight
