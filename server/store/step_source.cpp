#include "server/store/step_source.h"

namespace rankscope {

StepSource::StepSource(const TrackLayout& layout, const CheckedFile& file,
                       std::span<const ContextId> translation, std::uint32_t context_count)
    : layout_(layout),
      file_(&file),
      directory_(file, layout.steps_offset, block_count()),
      translation_(translation),
      context_count_(context_count) {}

StepSource::StepSource(const TrackLayout& layout, const SourceRecords& records, const RecordIds& ids)
    : layout_(layout), records_(records), ids_(&ids) {}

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
  std::uint64_t low = 0;
  for (std::uint64_t high = block_count(); low < high;) {
    const std::uint64_t middle = (low + high) / 2;
    if (block_time(middle) < time) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void StepSource::decode(std::uint64_t block, StepBlock& steps) const {
  if (block >= block_count()) inconsistent_store();
  const std::uint64_t first = block * kBlockSteps;
  steps.size = static_cast<std::uint32_t>(std::min<std::uint64_t>(kBlockSteps, layout_.steps - first));
  if (file_ == nullptr) {
    records_.decode(first, block_time(block), block_time(block + 1), *ids_, steps);
    return;
  }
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

std::span<const StepAttributes> StepSource::attributes(std::uint64_t block) const {
  if (file_ == nullptr) return {};
  const StepBlockRecord& record = directory_[block];
  return file_->read_array<StepAttributes>(record.offset + record.steps_size, record.attribute_count);
}

void StepCursor::seek(Time time) {
  if (source_.block_count() == 0) return;
  const bool in_loaded = block_.size > 0 && block_.times[0] < time && time <= block_.times[block_.size];
  if (!in_loaded) load(std::max<std::uint64_t>(source_.blocks_before(time), 1) - 1);
  const Time* first = block_.times.data();
  offset_ = static_cast<std::uint32_t>(std::lower_bound(first, first + block_.size, time) - first);
}

void StepCursor::seek_step(std::uint64_t step) {
  if (source_.block_count() == 0) return;
  load(std::min(step / kBlockSteps, source_.block_count() - 1));
  offset_ = static_cast<std::uint32_t>(std::min<std::uint64_t>(step - loaded_ * kBlockSteps, block_.size));
}

void StepCursor::load(std::uint64_t block) {
  if (block_.size == 0 || block != loaded_) source_.decode(block, block_);
  loaded_ = block;
  offset_ = 0;
}

}  // namespace rankscope
