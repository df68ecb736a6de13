#pragma once

#include <memory>

#include "server/import/event_stage.h"
#include "server/store/trace.h"

namespace rankscope {

/// A chunk of the spill, with the way to its bytes.
struct ShardChunk {
  const CheckedFile& file;
  SpillChunk chunk;
  std::uint32_t writer;
};

/// Turns the spilled events of one shard after another into tables. Not thread-safe.
class ShardSorter {
 public:
  ShardSorter(const Trace& draft, const SpillPlan& plan, CheckedFileWriter& file, const SortSpace& space);
  ~ShardSorter();

  EventOutcome sort(std::uint32_t shard, std::span<const ShardChunk> chunks, const Worker& worker);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope
