#pragma once

#include "server/import/options.h"
#include "server/query/query.h"

namespace rankscope {

namespace pb {
class ExportRequest;
}

/// Tells exports where they may keep temporary files, and how much memory they may take.
/// `cache` is the front rank's.
void prepare_exports(RankCache& cache, const ImportOptions& options);

/// As proto/experiments.proto describes it.
void answer(Query& query, const pb::ExportRequest& request);

}  // namespace rankscope
