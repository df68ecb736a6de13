#pragma once

#include <functional>
#include <optional>

#include "server/store/group_summary.h"
#include "server/store/tile_builder.h"

namespace rankscope {

/// Writes the index of one track after another. Not thread-safe.
class TrackIndexer {
 public:
  /// `span` is that of the whole trace.
  TrackIndexer(const CallTree& tree, CheckedFileWriter& file, Interval span);

  /// Fills in the index fields of `layout`, and `active` and `waiting`. Returns the number of slots.
  /// `progress` is called often with the share that is done, and may throw.
  std::uint64_t index(const StepSource& steps, const TrackRecord& track, TrackLayout& layout,
                      const std::function<void(double)>& progress);

 private:
  const CallTree& tree_;
  CheckedFileWriter& file_;
  GroupSummariser summariser_;
  TileBuilder tiles_;
};

}  // namespace rankscope
