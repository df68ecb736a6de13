#pragma once

#include <functional>
#include <memory>

#include "server/import/options.h"
#include "server/import/source.h"
#include "server/store/trace.h"

namespace rankscope {

/// Is given a trace that can draw provisional frames, while its index is being built.
using OnProvisional = std::function<void(std::shared_ptr<const Trace>)>;

struct BuildRequest {
  Source source;
  std::shared_ptr<Reader> reader;
  ImportOptions options;
  std::string folder;           ///< New and empty.
  Manifest manifest;            ///< What the caller knows: `name`, `paths`, `fingerprint`, `clocks_aligned`.
  bool self_contained = false;  ///< Copy the records that could be read in place.
  OnProvisional on_provisional;
};

/// Runs the stages of an import. Afterwards the folder is a whole store, which may be renamed.
void build_store(Executor& executor, BuildRequest request);

}  // namespace rankscope
