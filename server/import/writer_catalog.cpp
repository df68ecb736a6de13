#include "server/import/writer_catalog.h"

namespace rankscope {

void DefinedFunction::merge(const DefinedFunction& more) {
  const auto has_hints = [this](const MeaningHints& other) {
    return std::tie(hints.category, hints.role, hints.gpu_role, hints.settled) ==
           std::tie(other.category, other.role, other.gpu_role, other.settled);
  };
  const MeaningHints before = hints;
  hints.merge(more.hints);
  if (!has_hints(before)) meaning.reset();
  if (more.meaning && has_hints(more.hints)) meaning = more.meaning;
}

void FunctionDetails::merge(const FunctionDetails& more) {
  if (more.color && (!color || more.color < color)) color = more.color;
  if (!more.source_file.empty() && (source_file.empty() || std::tie(more.source_file, more.source_line) <
                                                               std::tie(source_file, source_line))) {
    source_file = more.source_file;
    source_line = more.source_line;
  }
}

void SpillPlan::add_spill(const SpillSummary& spill) {
  directories.push_back(spill.directories);
  shard_bytes.resize(spill.shard_bytes.size());
  std::ranges::transform(shard_bytes, spill.shard_bytes, shard_bytes.begin(), std::plus());
}

}  // namespace rankscope
