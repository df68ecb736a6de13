#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope {

/// Recognises the trace that `paths` (files or folders) form together, by content.
/// Throws if a path is missing, or the format is unknown or not one that we read.
std::unique_ptr<Reader> open_reader(const std::vector<std::string>& paths, const ReadOptions& options);

/// Something in a trace's folder that may belong to the run, and that its reader knows nothing of.
struct Omission {
  WarningKind kind;
  std::string message;
};

/// What cannot be read in the folders among `paths`, and traces of other formats beside the files of
/// `reader`, which `open_reader` has made of them.
std::vector<Omission> find_omissions(const std::vector<std::string>& paths, const Reader& reader);

}  // namespace rankscope
