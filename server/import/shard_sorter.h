#pragma once

#include <functional>
#include <memory>

#include "server/import/event_stage.h"
#include "server/store/trace.h"

namespace rankscope {

/// Turns the spilled events of one shard after another into tables. Not thread-safe.
class ShardSorter {
 public:
  ShardSorter(const Trace& draft, const SpillPlan& plan, CheckedFileWriter& file, const SortSpace& space);
  ~ShardSorter();

  /// `read_chunk` gives a chunk's bytes, and may throw to cancel.
  EventOutcome sort(std::uint32_t shard,
                    const std::function<std::string_view(const SpillChunk&)>& read_chunk);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope
