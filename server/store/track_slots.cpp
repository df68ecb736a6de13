#include "server/store/track_slots.h"

#include <algorithm>
#include <utility>

#include "server/store/track_totals.h"

namespace rankscope {
namespace {

/// Batches grow to this, so that a short listing is quick and a long one rarely has to look ahead for ends.
constexpr std::uint32_t kLongestBatchBlocks = 64;
constexpr std::size_t kMostBatchSlots = 32768;

/// Joins the members of two JSON objects as text, since a parser would round their numbers and drop repeated
/// keys.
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

SlotFilter::SlotFilter(const CallTree& tree, const std::function<bool(FunctionId)>& wants_function,
                       std::uint32_t max_depth)
    : marks_(tree.size(), Mark::none) {
  for (ContextId context = 1; context < tree.size(); ++context) {
    const std::uint32_t depth = tree.height(context) - 1;
    if (depth <= max_depth && wants_function(tree.function(context))) {
      marks_[context] = Mark::wanted;
      deepest_ = std::max(deepest_, depth);
    } else if (leads_to_wanted(tree.parent(context))) {
      marks_[context] = Mark::under_wanted;
    }
  }
}

SlotCursor::SlotCursor(const Trace& trace, TrackId track, Interval window, const SlotFilter* filter,
                       std::function<void()> check)
    : trace_(trace),
      tree_(trace.tree()),
      filter_(filter),
      check_(std::move(check)),
      sampled_(trace.track(track).sampled != 0),
      overlap_(tree_.overlap()),
      steps_(trace.steps(track)),
      window_(window) {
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
      if (window_.holds(slot.time) && (filter_ == nullptr || filter_->wants(slot.context))) return &slot;
    }
    if (at_end_) return nullptr;
    batch_.clear();
    taken_ = 0;
    if (check_) check_();
    if (filter_ != nullptr && heights_) skip_unwanted();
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

void SlotCursor::skip_unwanted() {
  const std::uint64_t first = next_step_ / kBlockSteps;
  if (first == 0) return;
  const std::uint64_t end = steps_.blocks_before(window_.end);
  std::uint64_t block = first;
  while (block < end) {
    block = heights_->nearest(block - 1, 1, filter_->deepest()).value_or(end);
    const std::uint64_t group_begin = block >> kSmallestTotalsGroup << kSmallestTotalsGroup;
    const std::uint64_t unwanted = block < end ? unwanted_group(group_begin) : 0;
    if (unwanted == 0) break;
    block = group_begin + unwanted;
  }
  if (block == first) return;
  next_step_ = std::min(block * kBlockSteps, steps_.layout().steps);
  batch_blocks_ = 1;
}

std::uint64_t SlotCursor::unwanted_group(std::uint64_t first) const {
  const auto may_open_wanted = [&](const ContextTotal& total) {
    if (total.context >= tree_.size()) inconsistent_store();
    return total.calls > 0 &&
           (sampled_ ? filter_->leads_to_wanted(total.context) : filter_->wants(total.context));
  };
  std::uint64_t unwanted = 0;
  for (int k = kSmallestTotalsGroup;
       k <= std::countr_zero(first) && first + (std::uint64_t{1} << k) <= steps_.block_count(); ++k) {
    const std::string_view bytes = kept_totals(trace_, steps_, k, first >> k);
    if (bytes.empty()) continue;
    RecordDecoder<ContextTotal> decoder(bytes);
    for (ContextTotal total; decoder.next(total);) {
      if (may_open_wanted(total)) return unwanted;
    }
    unwanted = std::uint64_t{1} << k;
  }
  return unwanted;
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
  const auto step_of = [](const StepAttributes& entry) -> std::uint64_t { return entry.step; };
  const std::span<const StepAttributes> all = steps_.attributes(slot.first_step / kBlockSteps);
  for (const StepAttributes entry : std::ranges::equal_range(all, slot.first_step % kBlockSteps, {}, step_of))
    merge_objects(object, reader.get(steps_.layout().writer, entry.reference));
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
