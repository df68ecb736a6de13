#include "server/import/writer_catalog.h"

namespace rankscope {

void merge_function_info(FunctionInfo& info, const FunctionInfo& more) {
  info.hints.merge(more.hints);
  if (more.color && (!info.color || more.color < info.color)) info.color = more.color;
  if (!more.source_file.empty() &&
      (info.source_file.empty() ||
       std::tie(more.source_file, more.source_line) < std::tie(info.source_file, info.source_line))) {
    info.source_file = more.source_file;
    info.source_line = more.source_line;
  }
}

void SpillPlan::add_spill(const SpillSummary& spill) {
  directories.push_back(spill.directories);
  shard_bytes.resize(spill.shard_bytes.size());
  std::ranges::transform(shard_bytes, spill.shard_bytes, shard_bytes.begin(), std::plus());
}

}  // namespace rankscope
