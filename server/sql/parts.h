#pragma once

#include "server/query/query.h"
#include "server/sql/connection.h"

namespace rankscope {
namespace pb {
class SqlRequest;
}

namespace sql {

/// Adds the table `parts` to the connection, without rows. Throws if the request's `each_process` is wrong.
void declare_parts(Connection& connection, const pb::SqlRequest& request);

/// Has all ranks run `each_process`, once for each process of the scope, and puts the rows into `parts`, in
/// the order of the processes.
void gather_parts(Connection& connection, Query& query, const pb::SqlRequest& request, const Scope& scope,
                  const Allowance& allowance);

}  // namespace sql
}  // namespace rankscope
