#pragma once

#include <vector>

#include "server/import/definitions.h"
#include "server/model/categories.h"

namespace rankscope {

struct MergedDefinitions {
  SpillPlan plan;
  std::vector<TrackLayout> layouts;  ///< By track, without their index.
  WarningLog warnings;
  std::optional<Interval> focus;
};

/// Merges what the reading threads defined, numbers it in an order that depends on the trace alone, and
/// writes it to `file`. Fills in the manifest's `catalog`, `sources`, `sampled`, `hosts` and `processes`.
/// `rules` is null for a copy of a store.
MergedDefinitions build_catalog(std::vector<Definitions> writers, const CategoryRules* rules,
                                CheckedFileWriter& file, Manifest& manifest);

}  // namespace rankscope
