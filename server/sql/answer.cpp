#include "server/sql/answer.h"

#include <algorithm>

#include "common/error.h"
#include "proto/queries.pb.h"
#include "server/import/options.h"
#include "server/query/table_writer.h"
#include "server/sql/parts.h"
#include "server/sql/result_writer.h"

namespace rankscope {
namespace {

void answer_with_schema(Query& query, const sql::Tables& all, std::uint64_t limit) {
  TableWriter answer(query, tables::kSqlSchema, limit);
  for (const auto& table : all) {
    const sql::Table::Shape& shape = table->shape();
    for (int place = 0; const ColumnSpec& column : shape.spec.columns()) {
      answer.row(shape.name, column.name, sql::type_name(column.kind),
                 std::ranges::count(shape.indexes, place++, &sql::Index::column) > 0);
    }
  }
  answer.finish();
}

}  // namespace

void answer(Query& query, const pb::SqlRequest& request) {
  Executor& executor = query.executor();
  const ImportOptions options = query.import_options();
  const sql::Allowance allowance{options.memory_bytes, options.cache_dir};
  sql::Connection connection(query.trace(), allowance);
  std::uint64_t rows_left = limit_of(request);
  if (request.schema()) return answer_with_schema(query, connection.tables(), rows_left);

  // Every mistake is found before the long work begins.
  const sql::Scope scope(query.served(), request.window(), request.selection());
  const bool has_parts = !request.each_process().empty();
  if (has_parts) sql::declare_parts(connection, request);
  sql::Prepared prepared = connection.prepare(request.statement());
  if (has_parts && !prepared.tables.contains("parts"))
    fail(ErrorCode::bad_request, "the statement does not read the rows of --each-process; add FROM parts");

  sql::ResultWriter result(query, prepared.columns, connection.tables());
  if (rows_left > 0) {
    if (has_parts) sql::gather_parts(connection, query, request, scope, allowance);
    const sql::Watcher watcher{
        [&] { executor.check(); },
        [&](std::string_view stage, double fraction) { executor.progress(stage, fraction); }};
    connection.run(prepared, scope, watcher, [&](std::span<const sql::Value> row) {
      result.add(row);
      return --rows_left > 0;
    });
  }
  result.finish();
}

}  // namespace rankscope
