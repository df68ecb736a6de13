#pragma once

#include <span>

#include "server/import/event_stage.h"
#include "server/import/external_sorter.h"
#include "server/store/trace.h"

namespace rankscope {

/// A chunk of the spill, with the way to its bytes.
struct ShardChunk {
  const CheckedFile& file;
  SpillChunk chunk;
  std::uint32_t writer;
};

/// What translates a spilled record to the trace's numbers and clock.
struct SpillOrigin {
  const Translation& numbers;
  Time shift;
  std::uint32_t writer;
  std::uint32_t part;

  void translate(MessageEnd& end) const {
    for (Time* time : {&end.time, &end.call_begin, &end.call_end}) move(*time);
    numbers.place(end.process, end.track);
    end.function = Translation::look_up(numbers.functions, end.function);
  }
  void move(Time& time) const { time = shifted(time, shift); }
  void translate_text(StringId& text) const { text = Translation::look_up(numbers.texts, text); }
};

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

  /// Calls `visit(record, origin)`, but not for parts that are left out.
  template <class Record, class Visit>
  void for_each_spilled(Visit visit) const {
    for (const auto& [spill, chunk, writer] : chunks) {
      if (chunk.kind != kSpillKind<Record>) continue;
      worker.check();
      RecordDecoder<Spilled<Record>> decoder(spill.read(chunk.offset, chunk.size));
      for (Spilled<Record> spilled; decoder.next(spilled);) {
        const PartPlan& part = plan.parts[spilled.part];
        if (!part.is_left_out)
          visit(spilled.record, SpillOrigin{plan.writers[writer], part.shift, writer, spilled.part});
      }
    }
  }

  /// Empties the sorter into a table, and returns its directory.
  template <class Record>
  Extent write_table(ExternalSorter<Record>& sorter, Hull& hull, std::uint64_t& count) {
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
