#pragma once

#include <span>

#include "server/import/event_stage.h"
#include "server/import/external_sorter.h"
#include "server/import/spill_reader.h"
#include "server/store/trace.h"

namespace rankscope {

/// One shard on its way from the spill to its tables.
struct ShardWork {
  const Trace& draft;
  const SpillPlan& plan;
  std::span<const ShardChunk> chunks;
  const Worker& worker;
  CheckedFileWriter& file;
  SortSpace space;  ///< For each sorter.
  ShardRecord record;
  EventOutcome outcome;

  /// Calls `visit(record, part)`.
  template <class Record, class Visit>
  void for_each(Visit visit) const {
    for_each_spilled<Record>(plan, chunks, worker, visit);
  }

  /// Empties the sorter into a table, and returns its directory.
  template <class Record>
  [[gnu::flatten]] Extent write_table(ExternalSorter<Record>& sorter, Hull& hull, std::uint64_t& count) {
    RecordTableWriter<Record> table(file);
    for (; const Record* next = sorter.next(); ++count) {
      table.add(*next);
      hull.add(next->extent());
    }
    sorter.clear();
    return table.finish();
  }
};

}  // namespace rankscope
