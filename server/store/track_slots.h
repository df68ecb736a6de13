#pragma once

#include <cstdint>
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

/// The slots of one track that belong to a window, by begin and outermost first.
/// It costs the steps in the window, and O(log n) for each slot that reaches far beyond them.
class SlotCursor {
 public:
  SlotCursor(const Trace& trace, TrackId track, Interval window);

  /// Null at the end. The slot holds until the next call.
  const Slot* next();
  /// Its attributes as one JSON object; empty if it has none.
  std::string attributes(const Slot& slot, AttributeReader& reader) const;

 private:
  void open_slots(ContextId context, std::uint32_t shared_height, Time time, std::uint64_t step);
  void read_batch();
  /// Finds the nearest steps, from `step` on in `direction`, across which the slots at these places of the
  /// batch do not stay open, and sets their ends or begins. `open` is outermost first.
  void complete(std::vector<std::size_t> open, std::uint64_t step, int direction);

  const CallTree& tree_;
  CallTree::Overlap overlap_;
  StepSource steps_;
  std::optional<HeightTree> heights_;
  Interval window_;
  std::uint64_t next_step_ = 0;
  bool at_end_ = false;
  std::uint32_t batch_blocks_ = 1;
  std::vector<Slot> batch_;
  std::size_t taken_ = 0;
  std::vector<std::size_t>
      open_;  ///< Places in the batch of the slots that have no end yet, outermost first.
};

/// What holds on a track at an instant. Of steps at one time, the last holds.
ContextId context_at(const Trace& trace, TrackId track, Time time);

}  // namespace rankscope
