#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/base/interner.h"
#include "server/query/query.h"
#include "server/sql/table.h"

namespace rankscope::sql {

/// Streams a statement's rows to the client in batches. Unlike a TableWriter it has no declaration: each
/// value has a type of its own, and a column's name says what its integers mean.
class ResultWriter {
 public:
  /// A column that is named as one of the `tables` is of that kind.
  ResultWriter(Query& query, const std::vector<std::string>& names, const Tables& tables);

  void add(std::span<const Value> row);
  /// Sends the last batch.
  void finish();

 private:
  struct Column {
    std::string name;
    ColumnKind kind;  ///< Of the last batch, and at first what its name suggests.
    ColumnKind integer_kind;
    std::vector<Value> values;  ///< Those that are texts stand empty for the next of `text_places`.
    std::vector<std::uint32_t> text_places;
    std::vector<std::string> texts;
    Interner dictionary;
  };
  void flush();

  Query& query_;
  std::vector<Column> columns_;
  std::size_t bytes_ = 0;
  bool any_sent_ = false;
};

}  // namespace rankscope::sql
