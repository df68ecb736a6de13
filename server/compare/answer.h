#pragma once

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class CompareRequest;
}

/// As proto/experiments.proto describes it.
void answer(Query& query, const pb::CompareRequest& request);

}  // namespace rankscope
