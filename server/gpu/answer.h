#pragma once

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class GpuRequest;
}

void answer(Query& query, const pb::GpuRequest& request);

}  // namespace rankscope
