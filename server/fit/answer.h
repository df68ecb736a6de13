#pragma once

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class FitRequest;
}

/// As proto/experiments.proto describes it.
void answer(Query& query, const pb::FitRequest& request);

}  // namespace rankscope
