#pragma once

#include <vector>

#include "server/import/stage.h"
#include "server/import/writer_catalog.h"

/// With many ranks, no one of them should see every writer: the front rank would hold all their catalogs, and
/// each rank would open all their files and unpack all their translations. So groups of writers are first
/// made into one, level by level.
namespace rankscope {

/// Takes where the catalogs lie in the spill. Returns those of the writers of at most `fan_in` ranks, which
/// between them have all that the given ones had.
std::vector<WriterCatalog> regroup_writers(Executor& executor, const NextStage& next_stage,
                                           const StoreRef& store, std::vector<Extent> catalogs,
                                           std::uint32_t fan_in);

/// Gives each thread one table to the trace's contexts, for the chain that `MergedCatalog` has.
std::vector<WriterRecord> writer_records(Executor& executor, const NextStage& next_stage,
                                         const std::vector<ReadingThread>& threads);

}  // namespace rankscope
