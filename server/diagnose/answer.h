#pragma once

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class DiagnoseRequest;
}

void answer(Query& query, const pb::DiagnoseRequest& request);

}  // namespace rankscope
