#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/tables.h"
#include "proto/table.pb.h"

namespace rankscope::client {

/// One column of a checked batch. Values are addressed by their place, which is the row unless it holds
/// lists.
class ColumnView {
 public:
  ColumnView(const pb::Column& column, std::uint32_t rows);

  const std::string& name() const { return column_->name(); }
  pb::Column::Kind kind() const { return column_->kind(); }
  bool is_list() const { return column_->list(); }
  bool is_detail() const { return column_->detail(); }
  bool is_real() const { return holds_reals(kind()); }
  /// In the answer to a statement, each value may have a kind of its own.
  pb::Column::Kind kind(std::size_t place) const {
    return column_->kinds().empty() ? kind() : column_->kinds(static_cast<int>(place));
  }
  bool is_real(std::size_t place) const { return holds_reals(kind(place)); }

  bool is_null(std::size_t row) const { return nulls_[row]; }
  /// The row's values have the places [begin, end).
  std::size_t begin(std::size_t row) const { return is_list() ? starts_[row] : row; }
  std::size_t end(std::size_t row) const { return begin(row + 1); }

  /// These throw if the column is of another kind.
  std::int64_t integer(std::size_t place) const;
  double real(std::size_t place) const;
  const std::string& text(std::size_t place) const;

  /// Appends a number or a boolean as CSV has it, and nothing for NaN and infinity.
  void append_plain(std::string& out, std::size_t place) const;

 private:
  static bool holds_reals(pb::Column::Kind kind) {
    return kind == pb::Column::REAL || kind == pb::Column::SHARE;
  }

  const pb::Column* column_;
  std::vector<bool> nulls_;
  std::vector<std::size_t> starts_;
};

/// A batch of a table, which must outlive it. Making it throws if the batch does not add up.
class TableView {
 public:
  explicit TableView(const pb::Table& table);

  const pb::Table& table() const { return *table_; }
  const std::string& name() const { return table_->name(); }
  bool is_single() const { return table_->single(); }
  std::size_t rows() const { return table_->rows(); }
  const std::vector<ColumnView>& columns() const { return columns_; }

  /// Null if there is no such column.
  const ColumnView* find(std::string_view column) const;

 protected:
  /// Throws if there is no such column.
  const ColumnView& at(std::string_view column) const;

 private:
  const pb::Table* table_;
  std::vector<ColumnView> columns_;
};

/// Whether a batch of an answer belongs to this one of the answer's tables.
inline bool is_batch_of(const TableSpec& table, const pb::Table& batch) {
  return batch.name() == table.name();
}

/// A batch of a declared table. Naming a column that the declaration lacks does not compile.
template <const TableSpec& kTable>
class TableOf : public TableView {
 public:
  using TableView::TableView;

  /// Throws if the server has not sent it.
  const ColumnView& operator[](ColumnName<kTable> column) const { return at(column.text()); }
};

/// Calls `visit(TableOf<kTable>, row)` for each row, if the batch is of that table.
template <const TableSpec& kTable, class Visit>
void for_each_row(const pb::Table& batch, const Visit& visit) {
  if (!is_batch_of(kTable, batch)) return;
  const TableOf<kTable> view(batch);
  for (std::size_t row = 0; row < view.rows(); ++row) visit(view, row);
}

}  // namespace rankscope::client
