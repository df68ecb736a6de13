#pragma once

#include <filesystem>
#include <functional>

#include "server/formats/input/input_stream.h"

/// Reports (.nsys-rep, earlier .qdrep) are in a closed format that only NVIDIA's `nsys` reads.
namespace rankscope::nsight {

bool starts_as_report(InputStream& input);

/// Has the `nsys` on the PATH write the SQLite file `output`, and its own messages beside that. Errors call
/// the report `name`. `check` is called often; if it throws, nsys is ended.
void export_report(const std::filesystem::path& report, const std::string& name,
                   const std::filesystem::path& output, const std::function<void()>& check);

}  // namespace rankscope::nsight
