#pragma once

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class ExportRequest;
}

/// As proto/experiments.proto describes it.
void answer(Query& query, const pb::ExportRequest& request);

}  // namespace rankscope
