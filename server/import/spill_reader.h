#pragma once

#include "server/base/job.h"
#include "server/import/spill_files.h"
#include "server/import/writer_catalog.h"

/// Reads a shard of the spill, in the numbers of the catalog that its writers' were merged into.
namespace rankscope {

/// A chunk of the spill, with the way to its bytes.
struct ShardChunk {
  const CheckedFile& file;
  SpillChunk chunk;
  std::uint32_t writer;
};

/// In the order of the plan's writers.
std::vector<ShardChunk> chunks_of_shard(SpillFiles& files, const SpillPlan& plan, std::uint32_t shard);

/// Gives spilled records merged numbers, and moves them to the trace's clock.
struct SpillTranslator {
  const Translation& numbers;
  Time shift;

  void operator()(Half& half) const {
    (*this)(half.end);
    move(half.posting.time);
    half.peer = Translation::look_up(numbers.processes, half.peer);
  }
  void operator()(LinkHalf& link) const {
    (*this)(link.half.end);
    translate_text(link.half.label);
  }
  void operator()(Message& arrow) const {
    (*this)(arrow.from);
    (*this)(arrow.to);
    move(arrow.posted);
    translate_text(arrow.label);
  }
  void operator()(CollectivePiece& piece) const {
    move(piece.member.begin);
    move(piece.member.end);
    numbers.place(piece.member.process, piece.member.track);
    piece.member.function = Translation::look_up(numbers.functions, piece.member.function);
    piece.root = Translation::look_up(numbers.processes, piece.root);
    translate_text(piece.communicator_name);
  }
  void operator()(LoosePiece& loose) const { (*this)(loose.piece); }
  void operator()(CounterChange& change) const {
    move(change.sample.time);
    change.counter = numbers.counters[change.counter];
  }
  void operator()(Marker& marker) const {
    move(marker.time);
    numbers.place(marker.process, marker.track);
    translate_text(marker.name);
    marker.writer += numbers.first_thread;
  }

 private:
  void operator()(MessageEnd& end) const {
    for (Time* time : {&end.time, &end.call_begin, &end.call_end}) move(*time);
    numbers.place(end.process, end.track);
    end.function = Translation::look_up(numbers.functions, end.function);
  }
  void move(Time& time) const {
    if (shift != 0) time = shifted(time, shift);
  }
  void translate_text(StringId& text) const { text = Translation::look_up(numbers.texts, text); }
};

/// Calls `visit(record, part)` with each translated record of this kind, but not for parts that are left out.
template <class Record, class Visit>
[[gnu::flatten]] void for_each_spilled(const SpillPlan& plan, std::span<const ShardChunk> chunks,
                                       const Worker& worker, Visit visit) {
  for (const auto& [spill, chunk, writer] : chunks) {
    if (chunk.kind != kSpillKind<Record>) continue;
    worker.check();
    RecordDecoder<Spilled<Record>> decoder(spill.read(chunk.offset, chunk.size));
    for (Spilled<Record> spilled; decoder.next(spilled);) {
      const PartPlan* part = plan.parts.empty() ? nullptr : &plan.parts[spilled.part];
      if (part != nullptr && part->is_left_out) continue;
      SpillTranslator{plan.writers[writer], part != nullptr ? part->shift : 0}(spilled.record);
      visit(spilled.record, spilled.part);
    }
  }
}

}  // namespace rankscope
