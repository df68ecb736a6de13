#pragma once

#include <functional>
#include <memory>

#include "server/import/preview.h"
#include "server/import/read_stage.h"
#include "server/store/trace.h"

namespace rankscope {

/// Hears of what can be shown before an import has ended. Either may be empty.
struct EarlyViews {
  /// Is given a trace that can draw provisional frames, while its index is being built.
  std::function<void(std::shared_ptr<const Trace>)> on_provisional;
  /// Is given the way to a preview, if the trace is large and gives no provisional frames.
  std::function<void(PreviewMaker)> on_previewable;
};

struct BuildRequest {
  ReadySource ready;  ///< Its `part_sizes` may be left empty.
  ImportOptions options;
  std::string folder;           ///< New and empty.
  Manifest manifest;            ///< What the caller knows: `name`, `paths`, `fingerprint`, `clocks_aligned`.
  bool self_contained = false;  ///< Copy the records that could be read in place.
  EarlyViews early;
};

/// Runs the stages of an import. Afterwards the folder is a whole store, which may be renamed.
void build_store(Executor& executor, BuildRequest request);

}  // namespace rankscope
