#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "server/store/attributes.h"
#include "server/store/height_tree.h"
#include "server/store/trace.h"

namespace rankscope {

/// A call, or in a sampled track a stretch in which a function stays on the stack.
struct Slot {
  Interval time;  ///< True, not clipped to any window.
  ContextId context = kIdle;
  std::uint32_t depth = 0;       ///< 0 for the outermost.
  std::uint64_t first_step = 0;  ///< The step that opens it.
};

/// Picks slots by their contexts, so that a cursor can pass over stretches of a track that have none.
class SlotFilter {
 public:
  /// `wants_function` is asked once for each context.
  SlotFilter(const CallTree& tree, const std::function<bool(FunctionId)>& wants_function,
             std::uint32_t max_depth = kMaxDepth);

  bool wants(ContextId context) const { return marks_[context] == Mark::wanted; }
  /// Whether a step to this context may open a wanted slot.
  bool leads_to_wanted(ContextId context) const { return marks_[context] != Mark::none; }
  /// The depth of the deepest wanted slot.
  std::uint32_t deepest() const { return deepest_; }

 private:
  enum class Mark : std::uint8_t { none, under_wanted, wanted };
  std::vector<Mark> marks_;
  std::uint32_t deepest_ = 0;
};

/// The slots of one track that belong to a window, by begin and outermost first.
/// It costs the steps in the window, and O(log n) for each slot that reaches far beyond them. With a filter
/// or a least length, the index lets it pass over the groups of blocks that have no such slot.
class SlotCursor {
 public:
  /// With a `filter`, which must outlive it, it gives only the wanted slots. `check` is called often, and may
  /// throw.
  SlotCursor(const Trace& trace, TrackId track, Interval window, const SlotFilter* filter = nullptr,
             std::function<void()> check = {});

  /// From now on it gives only slots of at least this length, or of any greater one asked for earlier.
  void require_length(Time length) { least_length_ = std::max(least_length_, length); }
  /// Null at the end. The slot holds until the next call.
  const Slot* next();
  /// Its attributes as one JSON object; empty if it has none.
  std::string attributes(const Slot& slot, AttributeReader& reader) const;

 private:
  void open_slots(ContextId context, std::uint32_t shared_height, Time time, std::uint64_t step);
  /// Starts a batch with the slots that are open before `next_step_`, but for those opened before
  /// `first_step`.
  void open_enclosing(ContextId context, std::uint64_t first_step);
  bool wants(ContextId context) const { return filter_ == nullptr || filter_->wants(context); }
  /// Moves past the blocks that, by the index, open no slot of the filter.
  void skip_unwanted();
  /// Moves past the blocks in which, by the index, no long enough slot of the filter both begins and ends.
  void skip_short();
  /// Where the largest kept group around `block` ends that has no `wanted` record; `block` if there is none.
  /// If the smallest has one, `wanted_until` becomes its end, and it is not read again.
  template <class Record, class Wanted>
  std::uint64_t end_of_unwanted(std::uint64_t directory, std::uint64_t block, std::uint64_t& wanted_until,
                                Wanted wanted) const;
  void read_batch();
  /// Finds the nearest steps, from `step` on in `direction`, across which the slots at these places of the
  /// batch do not stay open, and sets their ends or begins. `open` is outermost first. It looks at no block
  /// before that of `first_step`.
  void complete(std::vector<std::size_t> open, std::uint64_t step, int direction,
                std::uint64_t first_step = 0);

  const Trace& trace_;
  const CallTree& tree_;
  const SlotFilter* filter_;
  std::function<void()> check_;
  bool sampled_;
  CallTree::Overlap overlap_;
  StepSource steps_;
  std::optional<HeightTree> heights_;
  Interval window_;
  Time least_length_ = 0;
  std::uint64_t opens_wanted_until_ = 0;
  std::uint64_t ends_long_until_ = 0;
  std::uint64_t next_step_ = 0;
  bool at_end_ = false;
  std::uint32_t batch_blocks_ = 1;
  std::vector<Slot> batch_;
  std::size_t taken_ = 0;
  /// Places in the batch of the slots that have no end yet, outermost first.
  std::vector<std::size_t> open_;
};

/// A length that at least `count` of the track's slots in the window and the filter reach, as great as the
/// index shows; `known` if it shows none above that. O(count log n).
Time length_of_longest(const Trace& trace, TrackId track, Interval window, const SlotFilter* filter,
                       std::uint64_t count, Time known);

/// What holds on a track at an instant. Of steps at one time, the last holds.
ContextId context_at(const Trace& trace, TrackId track, Time time);

}  // namespace rankscope
