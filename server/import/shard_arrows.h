#pragma once

#include <memory>

#include "server/import/shard_spill.h"

namespace rankscope {

/// Matches the sends and receives of one shard after another, and writes the tables of arrows. Its memory is
/// kept between shards, since fresh memory costs as much as sorting in it. Not thread-safe.
class ShardArrows {
 public:
  explicit ShardArrows(const SortSpace& space);
  ~ShardArrows();

  void write(ShardWork& shard);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope
