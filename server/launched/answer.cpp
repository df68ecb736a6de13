#include "server/launched/answer.h"

#include "proto/queries.pb.h"
#include "server/launched/launch_tree.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

void write_cost(TableWriter& table, const Trace& trace, const LaunchTree::Row& row) {
  const LaunchedCost& cost = row.cost;
  const auto flops = static_cast<double>(cost.flops);
  table.cells(function_or_null(trace, row.function), cost.launches, cost.inclusive, cost.exclusive,
              only_if(cost.flops > 0 && cost.flops_time > 0, 1e9 * share_of(flops, cost.flops_time)),
              row.value, only_if(cost.flops > 0, flops), id_or_null(row.function));
}

}  // namespace

void answer(Query& query, const pb::LaunchedProfileRequest& request) {
  const Trace& trace = query.trace();
  const FunctionSet under =
      request.under().text().empty() ? FunctionSet() : matching_functions(query, request.under());
  const FunctionSet shown(trace, request.function(), query.executor());
  const LaunchTree launched =
      launch_tree(query.executor(), trace,
                  {{{window_of(request.window()), under}, {query.served(), request.selection()}},
                   request.split_by(),
                   true});

  TableWriter table(query, request.tree() ? tables::kLaunchedTree : tables::kLaunched, limit_of(request));
  if (request.tree()) {
    for (const auto& [row, depth, on_gpu] : launched.depth_first()) {
      if (!shown.contains(row.function)) continue;
      table.cells(depth);
      write_cost(table, trace, row);
      if (!table.row(on_gpu)) break;
    }
  } else {
    for (const LaunchTree::Row& row : launched.by_function()) {
      if (!shown.contains(row.function)) continue;
      write_cost(table, trace, row);
      if (!table.end_row()) break;
    }
  }
  table.finish();
}

}  // namespace rankscope
