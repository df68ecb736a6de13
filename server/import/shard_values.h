#pragma once

#include "server/import/shard_spill.h"

/// The events of a shard that need no partner, only sorting.
namespace rankscope {

void write_markers(ShardWork& shard);
void write_counters(ShardWork& shard);

}  // namespace rankscope
