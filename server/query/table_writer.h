#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/tables.h"
#include "server/query/query.h"

namespace rankscope {

/// Takes the values of a table's rows, and checks them against its declaration.
class RowWriter {
 public:
  /// The declaration must outlive it.
  explicit RowWriter(const TableSpec& table) : table_(table) {}
  virtual ~RowWriter() = default;

  /// The next values of a row: numbers or texts, optionals of them, or vectors of them for list columns.
  template <class... Values>
  void cells(const Values&... values) {
    ((put(values), ++column_), ...);
  }

 protected:
  /// Throws unless each column has had its value.
  void begin_next_row();

  virtual void add_integer(int column, std::int64_t value) = 0;
  virtual void add_real(int column, double value) = 0;
  /// The text holds only during the call.
  virtual void add_text(int column, std::string_view value) = 0;
  virtual void add_null(int column) = 0;
  /// That many values of this column follow.
  virtual void add_list(int column, std::size_t length) = 0;

 private:
  void put(std::integral auto value) { put_integer(static_cast<std::int64_t>(value)); }
  void put(double value);
  void put(std::string_view value);
  void put(std::nullopt_t);
  template <class T>
  void put(const std::optional<T>& value) {
    value ? put(*value) : put(std::nullopt);
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put_length(values.size());
    for (const T& value : values) put(value);
  }
  void put_integer(std::int64_t value);
  void put_length(std::size_t length);
  const ColumnSpec& current() const;
  void expect(bool is_as_declared) const;

  const TableSpec& table_;
  int column_ = 0;
};

inline constexpr std::uint64_t kAllRows = UINT64_MAX;

template <class Request>
std::uint64_t limit_of(const Request& request) {
  return request.has_limit() ? request.limit() : kAllRows;
}

/// Streams a table to the client in batches.
///
///     TableWriter table(query, tables::kStacks, limit_of(request));
///     for (...) if (!table.row(track, stack)) break;
///     table.finish();
class TableWriter final : public RowWriter {
 public:
  TableWriter(Query& query, const TableSpec& table, std::uint64_t limit = kAllRows);
  ~TableWriter() override;

  /// Takes the last values of a row. Returns whether the limit allows another; those past it are dropped.
  template <class... Values>
  bool row(const Values&... values) {
    cells(values...);
    return end_row();
  }
  bool end_row();

  bool full() const { return rows_left_ == 0; }
  /// Sends the last batch.
  void finish();

 private:
  void add_integer(int column, std::int64_t value) override;
  void add_real(int column, double value) override;
  void add_text(int column, std::string_view value) override;
  void add_null(int column) override;
  void add_list(int column, std::size_t length) override;
  void flush();

  struct Batch;
  Query& query_;
  std::unique_ptr<Batch> batch_;
  std::uint64_t rows_left_;
};

/// Null for kNone.
inline std::optional<std::uint32_t> id_or_null(std::uint32_t id) {
  return id == kNone ? std::nullopt : std::optional(id);
}
/// Null for kAbsent, which is also kNoTag.
inline std::optional<std::int64_t> number_or_null(std::int64_t number) {
  return number == kAbsent ? std::nullopt : std::optional(number);
}
/// Null for what is empty.
inline std::optional<std::string_view> text_or_null(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace rankscope
