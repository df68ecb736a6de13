#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/query/query.h"

namespace rankscope {

/// Numbered as `Column.Kind` in the protocol.
enum class Kind { integer, time, duration, bytes, boolean, real, share, text };

struct ColumnSpec {
  static constexpr unsigned kList = 1;
  static constexpr unsigned kDetail = 2;

  std::string_view name;
  Kind kind = Kind::integer;
  unsigned flags = 0;
};

struct TableOptions {
  std::string_view name;
  bool single = false;
  std::uint64_t limit = UINT64_MAX;
};

template <class Request>
TableOptions limited_by(const Request& request) {
  return {.limit = request.has_limit() ? request.limit() : UINT64_MAX};
}

/// Streams a table to the client in batches.
///
///     TableWriter table(query, {{"track"}, {"name", Kind::text}}, limited_by(request));
///     for (...) if (!table.row(track, name)) break;
///     table.finish();
class TableWriter {
 public:
  TableWriter(Query& query, const std::vector<ColumnSpec>& columns, const TableOptions& options = {});
  ~TableWriter();

  /// Values are numbers or texts, optionals of them, or vectors of them for list columns.
  /// Returns whether the limit allows another row.
  template <class... Values>
  bool row(const Values&... values) {
    cells(values...);
    return end_row();
  }
  /// The next values of a row that is given in pieces.
  template <class... Values>
  void cells(const Values&... values) {
    if (!full()) ((put(values), ++column_), ...);
  }
  bool end_row();

  bool full() const { return rows_left_ == 0; }
  /// Sends the last batch.
  void finish();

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
  void flush();

  struct Batch;
  Query& query_;
  std::unique_ptr<Batch> batch_;
  std::uint64_t rows_left_;
  int column_ = 0;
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
