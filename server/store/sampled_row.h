#pragma once

#include "server/store/row.h"
#include "server/store/source_records.h"

namespace rankscope {

/// Draws provisional rows of tracks that have no index yet.
struct RowSampler {
  const CallTree& tree;
  const RecordIds& ids;
  CellRange range;

  /// Divides the row into about `samples` stretches, each showing some record that holds within it, or idle.
  /// `span` is from the first of the `records` to the last.
  void paint(const SourceRecords& records, Interval span, std::uint32_t samples, Row& row) const;
};

}  // namespace rankscope
