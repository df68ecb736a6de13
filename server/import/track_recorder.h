#pragma once

#include <vector>

#include "server/import/arrow_router.h"
#include "server/import/growing_tree.h"
#include "server/model/rules.h"
#include "server/store/step_block.h"

namespace rankscope {

/// What all the tracks of one reading thread share.
struct RecorderContext {
  CheckedFileWriter& file;
  WriterCatalog& catalog;
  const TextList& function_names;
  GrowingTree& tree;
  ArrowRouter& arrows;
  SpillWriter& spill;
  WarningLog& warnings;
  const Rules& rules;
  bool infers_collectives = false;
  std::uint64_t first_id = 0;  ///< Of the communicators and track identities of the source being read.

  /// By what the reader has said of the function so far.
  Meaning meaning(FunctionId function) const {
    auto& [hints, known] = catalog.functions.at(function);
    return known ? *known : known.emplace(rules.meaning_of(function_names[function], hints));
  }
  /// Counts a repair on one of the writer's tracks.
  void warn(WarningKind kind, std::string_view what, std::uint32_t track, Time time) const;
};

/// Turns one track's calls, given in the order of time, into steps. It also tells the ends of arrows
/// which call they lie in. Not thread-safe.
class TrackRecorder {
 public:
  TrackRecorder(const RecorderContext& context, std::uint32_t track) : context_(context), track_(track) {}

  void enter(Time time, FunctionId function, AttributesRef attributes,
             AttributesRef more = AttributesRef::none);
  void leave(Time time);
  void sample(Time time, ContextId context);
  /// Passes it on to the router once the next step has ended its call.
  void add_end(const Half& half);
  /// kNone if nothing is open.
  FunctionId innermost() const { return context_.tree.function(steps_.last_context()); }
  /// Ends what is open, at `time` or the last step if that is later, and writes the track's layout.
  void close(Time time);

 private:
  void step(Time time, ContextId context);
  void release_ends(Time call_end);
  void infer_collective(Time end);

  const RecorderContext& context_;
  std::uint32_t track_;
  StepEncoder steps_;
  std::uint64_t too_deep_ = 0;  ///< Open calls beyond kMaxDepth.
  bool sampled_ = false;
  ContextId collective_ = kIdle;  ///< The open call that is inferred to be one, if any,
  Time collective_begin_ = 0;     ///< and when it began.
  std::vector<Half> ends_;
};

}  // namespace rankscope
