#pragma once

#include <vector>

#include "server/import/arrow_router.h"
#include "server/import/growing_tree.h"
#include "server/store/step_block.h"

namespace rankscope {

/// What all the tracks of one reading thread share.
struct Recording {
  CheckedFileWriter& file;
  Definitions& definitions;
  GrowingTree& tree;
  ArrowRouter& arrows;
  WarningLog& warnings;

  /// Counts a repair on one of the writer's tracks.
  void warn(std::string_view kind, std::string_view what, std::uint32_t track, Time time) const;
};

/// Turns one track's calls, given in the order of time, into steps. It also tells the ends of arrows
/// which call they lie in. Not thread-safe.
class TrackRecorder {
 public:
  TrackRecorder(const Recording& recording, std::uint32_t track) : recording_(recording), track_(track) {}

  void enter(Time time, FunctionId function, AttributesRef attributes,
             AttributesRef more = AttributesRef::none);
  void leave(Time time);
  void sample(Time time, ContextId context);
  /// Passes it on to the router once the next step has ended its call.
  void add_end(Half half);
  /// kNone if nothing is open.
  FunctionId innermost() const { return recording_.tree.function(steps_.last_context()); }
  /// Ends what is open, at `time` or the last step if that is later, and writes the track's layout.
  void close(Time time);

 private:
  void step(Time time, ContextId context);
  void release_ends(Time call_end);

  const Recording& recording_;
  std::uint32_t track_;
  StepEncoder steps_;
  std::uint64_t too_deep_ = 0;  ///< Open calls beyond kMaxDepth.
  bool sampled_ = false;
  std::vector<Half> ends_;
};

}  // namespace rankscope
