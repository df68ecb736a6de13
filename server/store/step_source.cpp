#include "server/store/step_source.h"

namespace rankscope {
namespace {

/// How many of `count` rising times, which cover `span`, are before `time`. It starts where even spacing
/// would put the answer and doubles its stride from there, so it touches little memory, and is O(log n) at
/// worst.
template <class TimeOf>
std::uint64_t count_before(Time time, std::uint64_t count, Interval span, TimeOf time_of) {
  if (time <= span.begin) return 0;
  if (time > span.end) return count;
  const double share = static_cast<double>(time - span.begin) / static_cast<double>(span.length());
  std::uint64_t low = 0;
  std::uint64_t high = count;
  auto probe = static_cast<std::uint64_t>(share * static_cast<double>(count));
  for (std::uint64_t stride = 1; low < high; stride *= 2) {
    if (probe < low || probe >= high) probe = (low + high) / 2;
    if (time_of(probe) < time) {
      low = probe + 1;
      probe += stride;
    } else {
      high = probe;
      probe -= stride;
    }
  }
  return low;
}

/// The first step stays, so the block still begins where it did. Returns the number of the step after the
/// block, given that of its first.
std::uint64_t drop_repeats(std::uint64_t first, StepBlock& block) {
  const ContextId* const contexts = block.contexts.data();
  const std::uint32_t size = block.size;
  auto kept = static_cast<std::uint32_t>(std::adjacent_find(contexts, contexts + size) - contexts) + 1;
  if (kept > size) return first + size;
  ContextId previous = contexts[kept];
  for (std::uint32_t i = kept + 1; i < size; ++i) {
    const ContextId context = contexts[i];
    block.times[kept] = block.times[i];
    block.contexts[kept] = context;
    kept += context != previous;
    previous = context;
  }
  block.times[kept] = block.times[size];
  block.size = kept;
  return first + size;
}

}  // namespace

StepSource::StepSource(const TrackLayout& layout, const CheckedFile& file,
                       std::span<const ContextId> translation, std::uint32_t context_count)
    : layout_(layout),
      file_(&file),
      directory_(file, layout.steps_offset, block_count()),
      translation_(translation),
      context_count_(context_count) {}

StepSource::StepSource(const TrackLayout& layout, const OpenSource& source, const SourceRecords& records,
                       const RecordIds& ids)
    : layout_(layout), records_(records), source_(&source), ids_(&ids) {}

std::uint64_t StepSource::likely_step(Time time) const {
  const std::uint64_t block = std::max<std::uint64_t>(blocks_before(time), 1) - 1;
  const Time begin = block_time(block);
  const double share = static_cast<double>(time - begin) /
                       static_cast<double>(std::max<Time>(block_time(block + 1) - begin, 1));
  const std::uint64_t count = std::min<std::uint64_t>(kBlockSteps, layout_.steps - block * kBlockSteps);
  return block * kBlockSteps +
         static_cast<std::uint64_t>(std::clamp(share, 0.0, 1.0) * static_cast<double>(count));
}

void StepSource::expect(Interval window, std::span<char> buffer) {
  constexpr std::uint64_t kMargin = 24;  // A wrong guess only falls back on the mapping.
  if (source_ == nullptr || block_times_.empty() || !window.holds(Interval{layout_.begin, layout_.end}))
    return;
  const std::uint64_t first = likely_step(std::max(window.begin, layout_.begin));
  const std::uint64_t last = std::max(first, likely_step(std::min(window.end, layout_.end)));
  records_.hold(first - std::min(first, kMargin), std::min(last + kMargin, layout_.steps), *source_, buffer);
}

Time StepSource::block_time(std::uint64_t block) const {
  if (block == 0) return layout_.begin;
  if (block >= block_count()) return layout_.end;
  Time time = 0;
  if (!block_times_.empty()) {
    time = block_times_[block];
  } else if (file_ == nullptr) {
    time = records_.time(block * kBlockSteps);
  } else if (__builtin_add_overflow(directory_[block].first_time, layout_.shift, &time)) {
    inconsistent_store();
  }
  return std::max(layout_.begin, std::min(time, layout_.end));
}

std::uint64_t StepSource::blocks_before(Time time) const {
  return count_before(time, block_count(), {layout_.begin, layout_.end},
                      [&](std::uint64_t block) { return block_time(block); });
}

Interval StepSource::measure_records(std::uint64_t first, std::uint64_t most, StepBlock& steps) const {
  const std::uint64_t block = first / kBlockSteps;
  const std::uint64_t block_end = std::min((block + 1) * kBlockSteps, layout_.steps);
  const std::uint64_t end = std::min(first + std::min(most, records_.together_from(first)), block_end);
  const Time earliest = block_time(block);
  const Time latest = block_time(block + 1);
  steps.size = static_cast<std::uint32_t>(end - first);
  return {earliest, end == block_end ? latest : std::max(earliest, std::min(records_.time(end), latest))};
}

void StepSource::decode_records(std::uint64_t first, std::uint64_t most, StepBlock& steps) const {
  const Interval bounds = measure_records(first, most, steps);
  records_.decode(first, bounds.begin, bounds.end, *ids_, steps);
}

std::uint64_t StepSource::decode_near(Time time, StepBlock& steps) const {
  constexpr std::uint64_t kFewSteps = 16;
  const std::uint64_t block = std::max<std::uint64_t>(blocks_before(time), 1) - 1;
  std::uint64_t first = block * kBlockSteps;
  if (file_ != nullptr) return decode_from(first, steps);
  const std::uint64_t count = std::min<std::uint64_t>(kBlockSteps, layout_.steps - first);
  first += count_before(time, count - 1, {block_time(block), block_time(block + 1)},
                        [&](std::uint64_t i) { return records_.time(first + i); });
  decode_records(first, kFewSteps, steps);
  return first;
}

std::uint64_t StepSource::decode_from(std::uint64_t step, StepBlock& steps) const {
  if (file_ == nullptr) {
    decode_records(step, kBlockSteps, steps);
    return step;
  }
  decode(step / kBlockSteps, steps);
  return step - step % kBlockSteps;
}

void StepSource::decode(std::uint64_t block, StepBlock& steps) const {
  if (block >= block_count()) inconsistent_store();
  const std::uint64_t first = block * kBlockSteps;
  if (file_ == nullptr) return decode_records(first, kBlockSteps, steps);
  steps.size = static_cast<std::uint32_t>(std::min<std::uint64_t>(kBlockSteps, layout_.steps - first));
  const StepBlockRecord& record = directory_[block];
  decode_steps(file_->read(record.offset, record.steps_size), block_time(block), block_time(block + 1),
               steps);
  const auto translate = [table = translation_, count = context_count_](ContextId& context) {
    if (context >= (table.empty() ? count : table.size())) inconsistent_store();
    if (!table.empty()) context = table[context];
  };
  translate(steps.previous);
  std::for_each_n(steps.contexts.begin(), steps.size, translate);
}

std::uint64_t StepSource::decode_changes_near(Time time, StepBlock& steps) const {
  return drop_repeats(decode_near(time, steps), steps);
}

std::uint64_t StepSource::decode_changes_from(std::uint64_t step, StepBlock& steps) const {
  if (file_ != nullptr) return drop_repeats(decode_from(step, steps), steps);
  const Interval bounds = measure_records(step, kBlockSteps, steps);
  const std::uint64_t end = step + steps.size;
  records_.decode_changes(step, bounds.begin, bounds.end, *ids_, steps);
  return end;
}

std::span<const StepAttributes> StepSource::attributes(std::uint64_t block) const {
  if (file_ == nullptr) return {};
  const StepBlockRecord& record = directory_[block];
  return file_->read_array<StepAttributes>(record.offset + record.steps_size, record.attribute_count);
}

void StepCursor::seek(Time time) {
  if (source_.block_count() == 0) return;
  const bool in_loaded = block_.size > 0 && block_.times[0] < time && time <= block_.times[block_.size];
  if (!in_loaded) first_ = source_.decode_near(time, block_);
  const Time* first = block_.times.data();
  offset_ = static_cast<std::uint32_t>(std::lower_bound(first, first + block_.size, time) - first);
}

void StepCursor::load_next() {
  const std::uint64_t next = step();
  first_ = source_.decode_from(next, block_);
  offset_ = static_cast<std::uint32_t>(next - first_);
}

}  // namespace rankscope
