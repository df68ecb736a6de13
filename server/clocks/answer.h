#pragma once

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class ClocksRequest;
}

/// As proto/experiments.proto describes it.
void answer(Query& query, const pb::ClocksRequest& request);

}  // namespace rankscope
