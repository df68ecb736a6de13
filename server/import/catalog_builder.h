#pragma once

#include <vector>

#include "server/import/writer_catalog.h"
#include "server/model/rules.h"

namespace rankscope {

struct MergedCatalog {
  SpillPlan plan;
  std::vector<TrackLayout> layouts;  ///< By track, without their index.
  /// The last of each one's `context_tables` lies in the catalog's file, and gives the trace's numbers.
  std::vector<ReadingThread> threads;
  WarningLog warnings;
  std::optional<Interval> focus;
};

/// Merges what the reading threads defined, numbers it in an order that depends on the trace alone, and
/// writes it to `file`. Fills in the manifest's `catalog` but for its `writers`, and `sources`, `sampled`,
/// `origin`, `hosts` and `processes`. The tracks of a copied store keep their order.
MergedCatalog build_catalog(std::vector<WriterCatalog> writers, const Rules& rules, bool is_copy,
                            CheckedFileWriter& file, Manifest& manifest);

}  // namespace rankscope
