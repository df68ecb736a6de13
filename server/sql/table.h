#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "common/table_spec.h"
#include "server/sql/allowance.h"
#include "server/sql/scope.h"
#include "server/sql/value.h"

namespace rankscope::sql {

/// Tells a row from all others of its table, and is the same in every pass. SQLite needs that to join the
/// passes for the sides of an OR, and for outer joins.
using RowKey = std::array<std::int64_t, 3>;

/// One pass over a table.
class Rows {
 public:
  virtual ~Rows() = default;

  /// Moves to the next row; false at the end.
  virtual bool next() = 0;
  // Of the current row.
  /// A text holds until the next call.
  virtual Value value(int column) = 0;
  virtual RowKey key() const = 0;
  /// How much of the pass lies behind, from 0 to 1.
  virtual double progress() const = 0;
};

/// A column whose conditions spare reading rows.
struct Index {
  enum class Kind {
    number,
    time,  ///< An instant between the row's begin and its end.
    name,  ///< At most one in a table.
  };

  int column;
  Kind kind;
  double values = 1;  ///< An equality leaves one part in so many of the work.
};

/// What a table is made with. It outlives the table.
struct TableContext {
  const Trace& trace;
  Allowance allowance;
  const Scope* scope;           ///< May change between two runs of a statement.
  std::function<void()> check;  ///< To be called often. It throws if the statement is cancelled.
};

/// A table that statements can read. Not thread-safe.
class Table {
 public:
  /// What the planner knows. It must not depend on the scope, or the order of rows would depend on which
  /// process a thread happens to meet first.
  struct Shape {
    std::string_view name;
    const TableSpec& spec;
    std::vector<Index> indexes;
    double rows = 0;
    double opening_cost = 1;  ///< Of a pass, in rows.
    /// Rows come in the rising order of each of these lists of columns.
    std::vector<std::vector<int>> orders;
  };

  explicit Table(Shape shape) : shape_(std::move(shape)) {}
  virtual ~Table() = default;

  const Shape& shape() const { return shape_; }
  /// The table and the conditions must outlive the pass. Several may be open at once.
  virtual std::unique_ptr<Rows> read(const Conditions& conditions) = 0;

 protected:
  /// The scope's window, narrowed by the conditions on times.
  Interval window_for(const Conditions& conditions, const Scope& scope) const;

 private:
  Shape shape_;
};

using Tables = std::vector<std::unique_ptr<Table>>;

/// All of them, in the order of the manual.
Tables make_tables(const TableContext& context);

std::unique_ptr<Table> slots_table(const TableContext& context);
std::unique_ptr<Table> tracks_table(const TableContext& context);
std::unique_ptr<Table> processes_table(const TableContext& context);
std::unique_ptr<Table> functions_table(const TableContext& context);
std::unique_ptr<Table> messages_table(const TableContext& context);
std::unique_ptr<Table> collectives_table(const TableContext& context);
std::unique_ptr<Table> members_table(const TableContext& context);
std::unique_ptr<Table> launches_table(const TableContext& context);
std::unique_ptr<Table> counters_table(const TableContext& context);
std::unique_ptr<Table> counter_values_table(const TableContext& context);
std::unique_ptr<Table> markers_table(const TableContext& context);

/// Naming a column that the declaration lacks does not compile.
consteval int column_of(const TableSpec& spec, std::string_view name) {
  int column = 0;
  while (spec.columns()[column].name != name) ++column;
  return column;
}

/// "INTEGER", "REAL" or "TEXT".
std::string_view type_name(ColumnKind kind);

/// How far `time` is through the part of `window` that lies in `whole`.
double share_before(Time time, Interval window, Interval whole);

}  // namespace rankscope::sql
