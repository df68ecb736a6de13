#pragma once

#include <functional>
#include <span>
#include <vector>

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
  friend class ChangeList;

  /// Moves on to the steps after `block_`, if there are any before `end`.
  bool load_next_before(Time end);
  void accept();

  const StepSource& source_;
  BlockVisitor visit_block_;
  const CallTree* gpu_tree_ = nullptr;
  StepBlock block_;
  std::uint64_t next_step_ = 0;  ///< The number of the step after `block_`.
  std::uint32_t offset_ = 0;
};

/// The changes of one window, in memory. Change i holds `contexts()[i]` from `times()[i]` to `times()[i +
/// 1]`. The first stands for what held before the window.
class ChangeList {
 public:
  void read(ChangeCursor& cursor, Interval window);
  std::span<const Time> times() const { return times_; }
  std::span<const ContextId> contexts() const { return contexts_; }

  // As in a ChangeCursor, but only for the whole window.
  void seek(Time /*begin*/) const {}
  ContextId context() const { return contexts_[0]; }
  template <class Visit>
  void advance_to(Time /*end*/, Visit&& visit) const {
    for (std::size_t i = 1, size = contexts_.size(); i < size; ++i) visit(times_[i], contexts_[i]);
  }

 private:
  std::vector<Time> times_;
  std::vector<ContextId> contexts_;
};

}  // namespace rankscope
