#pragma once

#include "server/import/shard_spill.h"

namespace rankscope {

/// Groups the calls of a shard into collectives, and writes their table.
void write_collectives(ShardWork& shard);

}  // namespace rankscope
