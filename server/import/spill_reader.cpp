#include "server/import/spill_reader.h"

namespace rankscope {

std::vector<ShardChunk> chunks_of_shard(SpillFiles& files, const SpillPlan& plan, std::uint32_t shard) {
  std::vector<ShardChunk> chunks;
  for (std::uint32_t writer = 0; writer < plan.directories.size(); ++writer) {
    const Extent directory = plan.directories[writer][shard % plan.directories[writer].size()];
    if (directory.size == 0) continue;
    const CheckedFile& file = files.file(directory.file);
    const CheckedArray<SpillChunk> all(file, directory.offset, directory.size / sizeof(SpillChunk));
    std::uint64_t i = all.count_while([&](const SpillChunk& chunk) { return chunk.shard < shard; });
    for (; i < all.size() && all[i].shard == shard; ++i) chunks.push_back({file, all[i], writer});
  }
  return chunks;
}

}  // namespace rankscope
