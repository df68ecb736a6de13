#pragma once

#include <cstdint>
#include <span>

#include "server/store/source_records.h"
#include "server/store/step_block.h"

namespace rankscope {

/// One track's steps as blocks, whether they lie in the store or in the source. A view; thread-safe.
///
/// Every block but the last has kBlockSteps steps. The last step is idle. In a track that is not sampled,
/// each step enters or leaves exactly one function.
class StepSource {
 public:
  /// Steps in the store. `translation` turns their writer's context numbers into the trace's; if it is
  /// empty they are the trace's already.
  StepSource(const TrackLayout& layout, const CheckedFile& file, std::span<const ContextId> translation,
             std::uint32_t context_count);
  /// Steps in a source.
  StepSource(const TrackLayout& layout, const OpenSource& source, const SourceRecords& records,
             const RecordIds& ids);

  /// The first time of each block, from the index. Without it they are looked up beside the steps.
  void use_block_times(const CheckedArray<Time>& times) { block_times_ = times; }

  /// Says that only this window will be read. If its records are few, they are copied into `buffer`.
  void expect(Interval window, std::span<char> buffer);

  const TrackLayout& layout() const { return layout_; }
  std::uint64_t block_count() const { return blocks_for(layout_.steps); }
  /// When a block begins; for `block_count()`, when the track ends.
  Time block_time(std::uint64_t block) const;
  /// How many blocks begin before `time`. O(log n).
  std::uint64_t blocks_before(Time time) const;
  /// Where even spacing within its block puts the step at `time`.
  std::uint64_t likely_step(Time time) const;
  void decode(std::uint64_t block, StepBlock& steps) const;
  /// Decodes some steps of one block, from about `time` on, and returns the number of the first. None before
  /// it is at `time` or later. Of records in a source it takes only a few, since a deep zoom needs no more.
  std::uint64_t decode_near(Time time, StepBlock& steps) const;
  /// Decodes steps of the block that has `step`, from that on, or all of it. Returns the first's number.
  std::uint64_t decode_from(std::uint64_t step, StepBlock& steps) const;
  /// These two leave out each step but the first that repeats the context before it. They return the number
  /// of the step after all that they have read.
  std::uint64_t decode_changes_near(Time time, StepBlock& steps) const;
  std::uint64_t decode_changes_from(std::uint64_t step, StepBlock& steps) const;
  std::span<const StepAttributes> attributes(std::uint64_t block) const;

 private:
  /// Sets `steps.size` to how many records from `first` on are decoded together. Returns their times' bounds.
  Interval measure_records(std::uint64_t first, std::uint64_t most, StepBlock& steps) const;
  void decode_records(std::uint64_t first, std::uint64_t most, StepBlock& steps) const;

  const TrackLayout& layout_;
  CheckedArray<Time> block_times_;
  const CheckedFile* file_ = nullptr;
  CheckedArray<StepBlockRecord> directory_;
  std::span<const ContextId> translation_;
  std::uint32_t context_count_ = 0;
  SourceRecords records_;
  const OpenSource* source_ = nullptr;
  const RecordIds* ids_ = nullptr;
};

/// A place between two steps of a track, for reading forwards. It decodes each block once.
class StepCursor {
 public:
  explicit StepCursor(const StepSource& source) : source_(source) {}

  /// Goes to just before the first step at `time` or later.
  void seek(Time time);

  /// What holds here.
  ContextId context() const { return block_.before(offset_); }
  /// The number of the next step.
  std::uint64_t step() const { return first_ + offset_; }

  /// Calls `visit(time, context)` for the following steps before `end`, and moves past them.
  template <class Visit>
  void advance_to(Time end, Visit&& visit) {
    for (;; load_next()) {
      std::uint32_t i = offset_;
      for (const std::uint32_t size = block_.size; i < size && block_.times[i] < end; ++i) {
        visit(block_.times[i], block_.contexts[i]);
      }
      offset_ = i;
      if (step() >= source_.layout().steps || block_.times[i] >= end) return;
    }
  }

 private:
  void load_next();

  const StepSource& source_;
  StepBlock block_;
  std::uint64_t first_ = 0;  ///< The number of the first step in `block_`.
  std::uint32_t offset_ = 0;
};

}  // namespace rankscope
