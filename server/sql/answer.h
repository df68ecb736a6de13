#pragma once

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class SqlRequest;
}

/// As proto/queries.proto describes it.
void answer(Query& query, const pb::SqlRequest& request);

}  // namespace rankscope
