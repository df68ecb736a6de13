#pragma once

#include <functional>

#include "server/store/step_source.h"

namespace rankscope {

/// Reads a track forwards like a StepCursor, but leaves out most steps that repeat the context before them,
/// as three samples in four do.
class ChangeCursor {
 public:
  using BlockVisitor = std::function<void(const StepBlock&)>;

  explicit ChangeCursor(const StepSource& source) : source_(source) {}
  /// This one skips no block and cannot go back. It shows each, without its repeats, to `visit_block`.
  ChangeCursor(const StepSource& source, BlockVisitor visit_block)
      : source_(source), visit_block_(std::move(visit_block)) {}

  /// From now on it takes for idle what is no work on a GPU. `visit_block` still sees all. Call it first.
  void show_only_gpu_work(const CallTree& tree) { gpu_tree_ = &tree; }

  /// Goes to just before the first step at `time` or later.
  void seek(Time time);
  /// What holds here.
  ContextId context() const { return block_.before(offset_); }

  /// Calls `visit(time, context)` for the following changes before `end`, and moves past them.
  template <class Visit>
  void advance_to(Time end, Visit&& visit) {
    do {
      std::uint32_t i = offset_;
      for (const std::uint32_t size = block_.size; i < size && block_.times[i] < end; ++i) {
        visit(block_.times[i], block_.contexts[i]);
      }
      offset_ = i;
    } while (load_next_before(end));
  }

 private:
  /// Moves on to the steps after `block_`, if there are any before `end`.
  bool load_next_before(Time end);
  void accept(std::uint64_t first_step);

  const StepSource& source_;
  BlockVisitor visit_block_;
  const CallTree* gpu_tree_ = nullptr;
  StepBlock block_;
  std::uint64_t next_step_ = 0;  ///< The number of the step after `block_`.
  std::uint32_t offset_ = 0;
};

}  // namespace rankscope
