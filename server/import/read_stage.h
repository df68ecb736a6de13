#pragma once

#include <string>
#include <vector>

#include "server/import/options.h"
#include "server/import/source.h"
#include "server/import/stage.h"

namespace rankscope {

/// A source, with the front rank's reader.
struct ReadySource {
  Source source;
  std::shared_ptr<Reader> reader;
  std::vector<std::uint64_t> part_sizes;  ///< As the reader has given them.
  std::vector<double> fractions;          ///< For a preview: how much of each part to read.
  std::string unpacked_folder;            ///< Where the parts lie that `unpack_parts` has unpacked.
};

/// If a packed part would keep a thread busy for much of the import, the ranks unpack it, so that it can be
/// divided and previewed, and as many others as they can in that time. Their files count as spill.
void unpack_parts(Executor& executor, const NextStage& next_stage, const ReadySource& ready,
                  const ImportOptions& options);

/// Whether a part is packed, and `unpack_parts` has not changed that.
bool is_still_packed(const ReadySource& ready, std::size_t part);

/// The ranks read the parts of a source, and divide those that would keep the others waiting. Returns where
/// in the spill the WriterCatalog of each reading thread lies.
std::vector<Extent> read_parts(Executor& executor, const NextStage& next_stage, const ReadySource& ready,
                               const ImportOptions& options);

}  // namespace rankscope
