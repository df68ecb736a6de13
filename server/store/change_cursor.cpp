#include "server/store/change_cursor.h"

namespace rankscope {

void ChangeCursor::seek(Time time) {
  if (visit_block_) {
    while (load_next_before(time)) continue;
  } else if (source_.block_count() > 0 &&
             (block_.size == 0 || time <= block_.times[0] || block_.times[block_.size] < time)) {
    next_step_ = source_.decode_changes_near(time, block_);
    accept();
  }
  const Time* first = block_.times.data();
  offset_ = static_cast<std::uint32_t>(std::lower_bound(first, first + block_.size, time) - first);
}

bool ChangeCursor::load_next_before(Time end) {
  if (next_step_ >= source_.layout().steps || (block_.size > 0 && block_.times[block_.size] >= end))
    return false;
  next_step_ = source_.decode_changes_from(next_step_, block_);
  accept();
  return true;
}

void ChangeCursor::accept() {
  offset_ = 0;
  if (visit_block_) visit_block_(block_);
  if (gpu_tree_ == nullptr) return;
  const auto hide_label = [&](ContextId& context) {
    if (!is_gpu_work(gpu_tree_->role(context, Side::gpu))) context = kIdle;
  };
  hide_label(block_.previous);
  std::for_each_n(block_.contexts.begin(), block_.size, hide_label);
}

void ChangeList::read(ChangeCursor& cursor, Interval window) {
  cursor.seek(window.begin);
  times_.assign(1, window.begin);
  contexts_.assign(1, cursor.context());
  do {
    const StepBlock& block = cursor.block_;
    const Time* const first = block.times.data() + cursor.offset_;
    const Time* last = block.times.data() + block.size;
    if (first < last && last[-1] >= window.end) last = std::lower_bound(first, last, window.end);
    if (first < last && *first < times_.back()) inconsistent_store();
    times_.insert(times_.end(), first, last);
    const ContextId* const contexts = block.contexts.data() + cursor.offset_;
    contexts_.insert(contexts_.end(), contexts, contexts + (last - first));
    cursor.offset_ += static_cast<std::uint32_t>(last - first);
  } while (cursor.load_next_before(window.end));
  times_.push_back(window.end);
}

}  // namespace rankscope
