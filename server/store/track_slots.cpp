#include "server/store/track_slots.h"

#include <utility>

namespace rankscope {
namespace {

/// Batches grow to this, so that a short listing is quick and a long one rarely has to look ahead for ends.
constexpr std::uint32_t kLongestBatchBlocks = 64;
constexpr std::size_t kMostBatchSlots = 32768;

/// Joins the members of two JSON objects.
void merge_objects(std::string& object, std::string_view more) {
  const auto has_members = [](std::string_view json) { return json.find('"') != std::string_view::npos; };
  if (!has_members(object)) {
    object = more;
  } else if (has_members(more)) {
    object.erase(std::min(object.rfind('}'), object.size()))
        .append(",")
        .append(more.substr(more.find('{') + 1));
  }
}

}  // namespace

SlotCursor::SlotCursor(const Trace& trace, TrackId track, Interval window)
    : tree_(trace.tree()), overlap_(tree_.overlap()), steps_(trace.steps(track)), window_(window) {
  const TrackLayout& layout = steps_.layout();
  at_end_ = layout.steps == 0 || layout.begin >= window.end || layout.end < window.begin;
  if (at_end_) return;
  if (steps_.block_count() > 1)
    heights_.emplace(trace.file(layout.index_file), layout.height_tree_offset, steps_.block_count());
  StepCursor cursor(steps_);
  cursor.seek(window.begin);
  next_step_ = cursor.step();
  open_slots(cursor.context(), 0, layout.begin, 0);
  complete(open_, next_step_ - 1, -1);
  read_batch();
}

const Slot* SlotCursor::next() {
  while (true) {
    while (taken_ < batch_.size()) {
      const Slot& slot = batch_[taken_++];
      if (window_.holds(slot.time)) return &slot;
    }
    if (at_end_) return nullptr;
    batch_.clear();
    taken_ = 0;
    read_batch();
  }
}

void SlotCursor::open_slots(ContextId context, std::uint32_t shared_height, Time time, std::uint64_t step) {
  const std::size_t first = batch_.size();
  const std::uint32_t count = tree_.height(context) - shared_height;
  for (std::uint32_t i = 0; i < count; ++i) {
    open_.push_back(batch_.size());
    batch_.push_back({{time, steps_.layout().end}, kIdle, shared_height + i, step});
  }
  for (std::size_t place = batch_.size(); place > first; context = tree_.parent(context))
    batch_[--place].context = context;
}

void SlotCursor::read_batch() {
  StepBlock block;
  bool stop = false;
  for (std::uint32_t blocks = 0; blocks < batch_blocks_ && !stop && next_step_ < steps_.layout().steps;
       ++blocks) {
    steps_.decode(next_step_ / kBlockSteps, block);
    for (std::uint32_t i = next_step_ % kBlockSteps; i < block.size; ++i, ++next_step_) {
      at_end_ = block.times[i] >= window_.end;
      stop = at_end_ || batch_.size() >= kMostBatchSlots;
      if (stop) break;
      const std::uint32_t shared = overlap_(block.before(i), block.contexts[i]);
      for (; !open_.empty() && batch_[open_.back()].depth >= shared; open_.pop_back()) {
        batch_[open_.back()].time.end = block.times[i];
      }
      open_slots(block.contexts[i], shared, block.times[i], next_step_);
    }
  }
  at_end_ = at_end_ || next_step_ >= steps_.layout().steps;
  batch_blocks_ = std::min(2 * batch_blocks_, kLongestBatchBlocks);
  complete(std::exchange(open_, {}), next_step_, 1);
}

void SlotCursor::complete(std::vector<std::size_t> open, std::uint64_t step, int direction) {
  StepBlock block;
  while (!open.empty() && step < steps_.layout().steps) {
    const std::uint64_t number = step / kBlockSteps;
    steps_.decode(number, block);
    for (std::uint32_t i = std::min<std::uint32_t>(step % kBlockSteps, block.size - 1);
         i < block.size && !open.empty(); i += direction) {
      const std::uint32_t shared = overlap_(block.before(i), block.contexts[i]);
      for (; !open.empty() && batch_[open.back()].depth >= shared; open.pop_back()) {
        Slot& slot = batch_[open.back()];
        (direction > 0 ? slot.time.end : slot.time.begin) = block.times[i];
        if (direction < 0) slot.first_step = number * kBlockSteps + i;
      }
    }
    if (open.empty() || !heights_) return;
    const auto found = heights_->nearest(number, direction, batch_[open.back()].depth);
    if (!found) return;
    step = *found * kBlockSteps + (direction > 0 ? 0 : kBlockSteps - 1);
  }
}

std::string SlotCursor::attributes(const Slot& slot, AttributeReader& reader) const {
  std::string object;
  for (const StepAttributes entry : steps_.attributes(slot.first_step / kBlockSteps)) {
    if (entry.step == slot.first_step % kBlockSteps)
      merge_objects(object, reader.get(steps_.layout().writer, entry.reference));
  }
  return object;
}

ContextId context_at(const Trace& trace, TrackId track, Time time) {
  const StepSource steps = trace.steps(track);
  if (time < steps.layout().begin || time >= steps.layout().end) return kIdle;
  StepCursor cursor(steps);
  cursor.seek(time + 1);
  return cursor.context();
}

}  // namespace rankscope
