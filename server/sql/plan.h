#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/sql/table.h"

struct sqlite3_index_info;
struct sqlite3_value;

namespace rankscope::sql {

/// Which of a statement's conditions go to a table's index. SQLite chooses among such plans.
class Plan {
 public:
  /// Takes what it can use of the `offer`, and writes there what a pass would cost.
  Plan(const Table::Shape& table, sqlite3_index_info& offer);

  /// As EXPLAIN QUERY PLAN shows it: "track= begin_ns>=".
  const std::string& description() const { return description_; }
  /// `operands` are the other sides of the conditions, for one pass. Nothing if no row can meet them.
  std::optional<Conditions> conditions(sqlite3_value** operands) const;

 private:
  struct Term {
    int column;
    int comparison;  ///< As SQLite numbers them.
    bool is_name;
    bool is_list;  ///< The operand is all of an IN.
  };

  std::size_t columns_;
  std::uint64_t used_columns_;
  std::vector<Term> terms_;
  std::string description_;
};

}  // namespace rankscope::sql
