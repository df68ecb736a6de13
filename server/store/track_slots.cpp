#include "server/store/track_slots.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "server/store/attribute_keys.h"
#include "server/store/group_summary.h"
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
  open_enclosing(cursor.context(), 0);
  read_batch();
}

const Slot* SlotCursor::next() {
  while (true) {
    while (taken_ < batch_.size()) {
      const Slot& slot = batch_[taken_++];
      if (window_.holds(slot.time) && slot.time.length() >= least_length_) return &slot;
    }
    if (at_end_) return nullptr;
    batch_.clear();
    taken_ = 0;
    if (check_) check_();
    if (filter_ != nullptr && heights_) skip_unwanted();
    if (least_length_ > 0 && heights_) skip_short();
    read_batch();
  }
}

void SlotCursor::open_slots(ContextId context, std::uint32_t shared_height, Time time, std::uint64_t step) {
  const std::size_t first = batch_.size();
  for (std::uint32_t height = tree_.height(context); height > shared_height; --height) {
    if (wants(context)) {
      open_.push_back(batch_.size());
      batch_.push_back({{time, steps_.layout().end}, context, height - 1, step});
    }
    context = tree_.parent(context);
  }
  std::reverse(batch_.data() + first, batch_.data() + batch_.size());
}

void SlotCursor::open_enclosing(ContextId context, std::uint64_t first_step) {
  open_slots(context, 0, steps_.layout().begin, 0);
  complete(open_, next_step_ - 1, -1, first_step);
  taken_ = std::erase_if(open_, [&](std::size_t place) { return batch_[place].first_step < first_step; });
}

template <class Record, class Wanted>
std::uint64_t SlotCursor::end_of_unwanted(std::uint64_t directory, std::uint64_t block,
                                          std::uint64_t& wanted_until, Wanted wanted) const {
  std::uint64_t end = block;
  for (int k = kSmallestTotalsGroup; block >= wanted_until; ++k) {
    const std::uint64_t group_end = ((block >> k) + 1) << k;
    if (group_end > steps_.block_count() || (end > block && steps_.block_time(end) >= window_.end)) break;
    if (group_end == end) continue;  // It adds only blocks that lie behind.
    const std::string_view bytes = kept_group(trace_, steps_, directory, k, block >> k);
    if (bytes.empty()) continue;
    RecordDecoder<Record> decoder(bytes);
    for (Record record; decoder.next(record);) {
      if (record.context >= tree_.size()) inconsistent_store();
      if (!wanted(record)) continue;
      if (end == block) wanted_until = group_end;
      return end;
    }
    end = group_end;
  }
  return end;
}

void SlotCursor::skip_unwanted() {
  const std::uint64_t first = next_step_ / kBlockSteps;
  if (first == 0) return;
  const auto may_open_wanted = [&](const ContextTotal& total) {
    return total.calls > 0 &&
           (sampled_ ? filter_->leads_to_wanted(total.context) : filter_->wants(total.context));
  };
  const std::uint64_t end = steps_.blocks_before(window_.end);
  std::uint64_t block = first;
  while (block < end) {
    block = heights_->nearest(block - 1, 1, filter_->deepest()).value_or(end);
    if (block >= end) break;
    const std::uint64_t next = end_of_unwanted<ContextTotal>(steps_.layout().totals_offset, block,
                                                             opens_wanted_until_, may_open_wanted);
    if (std::exchange(block, next) == next) break;
  }
  if (block == first) return;
  next_step_ = std::min(block * kBlockSteps, steps_.layout().steps);
  batch_blocks_ = 1;
}

void SlotCursor::skip_short() {
  const TrackLayout& layout = steps_.layout();
  const std::uint64_t first = next_step_ / kBlockSteps;
  const std::uint64_t end = steps_.blocks_before(window_.end);
  if (first >= end) return;
  const Time now = steps_.block_time(first);
  if (least_length_ > layout.end - now) {
    next_step_ = layout.steps;
    return;
  }
  // What begins from now on cannot be long enough before this block.
  std::uint64_t block = steps_.blocks_before(now + least_length_) - 1;
  const auto is_long = [&](const LongestCall& call) {
    return call.length >= least_length_ && wants(call.context);
  };
  while (layout.longest_offset != 0 && block < end) {
    const std::uint64_t next =
        end_of_unwanted<LongestCall>(layout.longest_offset, block, ends_long_until_, is_long);
    if (std::exchange(block, next) == next) break;
  }
  block = std::min(block, end - 1);
  // Landing costs a block, and the slots that are open there.
  if (block * kBlockSteps <= next_step_ + kBlockSteps + tree_.max_height()) return;
  const std::uint64_t left_at = std::exchange(next_step_, block * kBlockSteps);
  StepBlock landing;
  steps_.decode(block, landing);
  open_enclosing(landing.previous, left_at);
  batch_blocks_ = 1;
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
      if (filter_ != nullptr && open_.empty() && !filter_->leads_to_wanted(block.contexts[i])) continue;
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

void SlotCursor::complete(std::vector<std::size_t> open, std::uint64_t step, int direction,
                          std::uint64_t first_step) {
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
    if (!found || *found < first_step / kBlockSteps) return;
    step = *found * kBlockSteps + (direction > 0 ? 0 : kBlockSteps - 1);
  }
}

std::string SlotCursor::attributes(const Slot& slot, AttributeReader& reader) const {
  std::string object;
  const auto step_of = [](const StepAttributes& entry) -> std::uint64_t { return entry.step; };
  const std::span<const StepAttributes> all = steps_.attributes(slot.first_step / kBlockSteps);
  for (const StepAttributes entry : std::ranges::equal_range(all, slot.first_step % kBlockSteps, {}, step_of))
    merge_objects(object, reader.get(steps_.layout().writer, entry.reference));
  return with_unique_keys(std::move(object));
}

Time length_of_longest(const Trace& trace, TrackId track, Interval window, const SlotFilter* filter,
                       std::uint64_t count, Time known) {
  const StepSource steps = trace.steps(track);
  const TrackLayout& layout = steps.layout();
  if (layout.longest_offset == 0) return known;
  struct Group {
    Time longest;
    int minus_k;  // Of equals the smallest comes first, so that one descent ends before the next begins.
    std::uint64_t number;
    auto operator<=>(const Group&) const = default;
  };
  std::priority_queue<Group> groups;
  // Adds a group, or its halves if it was not kept. Returns the length of the longest call in what it added.
  const std::function<Time(int, std::uint64_t)> add = [&](int k, std::uint64_t number) {
    if (k < kSmallestTotalsGroup) return known;
    const std::string_view bytes = kept_group(trace, steps, layout.longest_offset, k, number);
    if (bytes.empty()) return std::max(add(k - 1, 2 * number), add(k - 1, 2 * number + 1));
    Time longest = known;
    RecordDecoder<LongestCall> decoder(bytes);
    for (LongestCall call; decoder.next(call);) {
      if (call.context >= trace.tree().size()) inconsistent_store();
      if (filter == nullptr || filter->wants(call.context)) longest = std::max(longest, call.length);
    }
    if (longest > known) groups.push({longest, -k, number});
    return longest;
  };
  // Every call that ends in these blocks belongs to the window.
  constexpr std::uint64_t kSmallest = 1 << kSmallestTotalsGroup;
  const std::uint64_t end = layout.end < window.end
                                ? steps.block_count()
                                : std::max<std::uint64_t>(steps.blocks_before(window.end), 1) - 1;
  for (std::uint64_t block = (steps.blocks_before(window.begin + 1) + kSmallest - 1) / kSmallest * kSmallest;
       block + kSmallest <= end;) {
    const int k = std::min<int>(std::countr_zero(block), static_cast<int>(std::bit_width(end - block)) - 1);
    add(k, block >> k);
    block += std::uint64_t{1} << k;
  }
  while (!groups.empty()) {
    const auto [longest, minus_k, number] = groups.top();
    groups.pop();
    // A call is counted in the smallest group that shows it.
    const bool is_in_half =
        std::max(add(-minus_k - 1, 2 * number), add(-minus_k - 1, 2 * number + 1)) >= longest;
    if (!is_in_half && --count == 0) return longest;
  }
  return known;
}

ContextId context_at(const Trace& trace, TrackId track, Time time) {
  const StepSource steps = trace.steps(track);
  if (time < steps.layout().begin || time >= steps.layout().end) return kIdle;
  StepCursor cursor(steps);
  cursor.seek(time + 1);
  return cursor.context();
}

}  // namespace rankscope
