#pragma once

#include <vector>

#include "server/import/writer_catalog.h"
#include "server/model/rules.h"

namespace rankscope {

struct MergedCatalog {
  SpillPlan plan;
  std::vector<TrackLayout> layouts;  ///< By track, without their index.
  WarningLog warnings;
  std::optional<Interval> focus;
};

/// Merges what the reading threads defined, numbers it in an order that depends on the trace alone, and
/// writes it to `file`. Fills in the manifest's `catalog`, `sources`, `sampled`, `hosts` and `processes`.
/// The tracks of a copied store keep their order.
MergedCatalog build_catalog(std::vector<WriterCatalog> writers, const Rules& rules, bool is_copy,
                            CheckedFileWriter& file, Manifest& manifest);

}  // namespace rankscope
