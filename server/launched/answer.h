#pragma once

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class LaunchedProfileRequest;
}

/// As proto/queries.proto describes it.
void answer(Query& query, const pb::LaunchedProfileRequest& request);

}  // namespace rankscope
