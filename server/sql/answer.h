#pragma once

#include "server/import/options.h"
#include "server/query/query.h"

namespace rankscope {

namespace pb {
class SqlRequest;
}

/// Tells statements where they may keep temporary files, and how much memory they may take. `cache` is the
/// front rank's.
void prepare_sql(RankCache& cache, const ImportOptions& options);

/// As proto/queries.proto describes it.
void answer(Query& query, const pb::SqlRequest& request);

}  // namespace rankscope
