#pragma once

#include <vector>

#include "server/import/stage.h"
#include "server/import/warnings.h"

namespace rankscope {

struct TrackOutcome {
  TrackId track = 0;
  TrackLayout layout;
  std::uint64_t slots = 0;
  /// Its records cannot be used where they lie, so it was not indexed.
  bool needs_copy = false;
  WarningLog warnings;

  auto fields() { return std::tie(track, layout, slots, needs_copy, warnings); }
};

/// The ranks index tracks of the draft in `setting`. The outcomes are in the order of `tracks`.
std::vector<TrackOutcome> index_tracks(Executor& executor, const StageSetting& setting,
                                       const std::vector<TrackId>& tracks);

/// The ranks copy tracks from their sources into the store, sorted and without absurd records.
std::vector<TrackOutcome> copy_tracks(Executor& executor, const StageSetting& setting,
                                      const std::vector<TrackId>& tracks);

}  // namespace rankscope
