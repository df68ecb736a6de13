#pragma once

#include <string>
#include <vector>

#include "server/derive/clock_error.h"
#include "server/derive/subtrace.h"
#include "server/import/source.h"

namespace rankscope {

/// A trace that is made from an open store: a part of it, with corrected times.
struct StoreCopy {
  StoreRef store;  ///< Not opened before the copy is read.
  Subtrace subtrace;
  ClockErrors clocks;
  SourceFiles source_files;  ///< Those whose change makes a cache of the copy stale.

  /// For a TraceOpener, or `build_store`. `paths` name the original.
  Source source(std::vector<std::string> paths, const ReadOptions& options = {}) const;
  auto fields() { return std::tie(store, subtrace, clocks, source_files); }
};

}  // namespace rankscope
