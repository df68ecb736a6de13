#include "server/store/change_cursor.h"

namespace rankscope {
namespace {

/// The first step stays, so the block still begins where it did.
void drop_repeats(StepBlock& block) {
  const ContextId* const contexts = block.contexts.data();
  const std::uint32_t size = block.size;
  auto kept = static_cast<std::uint32_t>(std::adjacent_find(contexts, contexts + size) - contexts) + 1;
  if (kept > size) return;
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
}

}  // namespace

void ChangeCursor::seek(Time time) {
  if (visit_block_) {
    while (load_next_before(time)) continue;
  } else if (source_.block_count() > 0 &&
             (block_.size == 0 || time <= block_.times[0] || block_.times[block_.size] < time)) {
    accept(source_.decode_near(time, block_));
  }
  const Time* first = block_.times.data();
  offset_ = static_cast<std::uint32_t>(std::lower_bound(first, first + block_.size, time) - first);
}

bool ChangeCursor::load_next_before(Time end) {
  if (next_step_ >= source_.layout().steps || (block_.size > 0 && block_.times[block_.size] >= end))
    return false;
  accept(source_.decode_from(next_step_, block_));
  return true;
}

void ChangeCursor::accept(std::uint64_t first_step) {
  next_step_ = first_step + block_.size;
  offset_ = 0;
  drop_repeats(block_);
  if (visit_block_) visit_block_(block_);
  if (gpu_tree_ == nullptr) return;
  const auto hide_label = [&](ContextId& context) {
    if (!is_gpu_work(gpu_tree_->role(context, Side::gpu))) context = kIdle;
  };
  hide_label(block_.previous);
  std::for_each_n(block_.contexts.begin(), block_.size, hide_label);
}

}  // namespace rankscope
