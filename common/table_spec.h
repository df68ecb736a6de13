#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string_view>

namespace rankscope {

/// Numbered as `Column.Kind` in the protocol.
enum class ColumnKind { integer, time, duration, bytes, boolean, real, share, text };

inline constexpr unsigned kNullable = 1;
/// Each row holds a list of values.
inline constexpr unsigned kListed = 2;
/// Meant for programs: a table for people may leave it out.
inline constexpr unsigned kForPrograms = 4;
/// An integer from the source, which may need all 64 bits. Others are counts and ids that a double holds.
inline constexpr unsigned kWide = 8;

struct ColumnSpec {
  std::string_view name;
  ColumnKind kind = ColumnKind::integer;
  unsigned flags = 0;

  constexpr bool is(unsigned flag) const { return (flags & flag) != 0; }
};

/// The name and columns of a table. All are declared in tables.h.
class TableSpec {
 public:
  /// Any number of rows. The only table of an answer has no name.
  static consteval TableSpec rows(std::string_view name = "") { return {name, false}; }
  /// One row, with no name.
  static consteval TableSpec record() { return {"", true}; }

  /// A copy with more columns.
  constexpr TableSpec with(std::span<const ColumnSpec> more) const {
    TableSpec table = *this;
    for (const ColumnSpec& column : more) table.columns_.at(table.count_++) = column;
    return table;
  }
  constexpr TableSpec with(std::initializer_list<ColumnSpec> more) const {
    return with(std::span<const ColumnSpec>(more.begin(), more.size()));
  }

  constexpr std::string_view name() const { return name_; }
  constexpr bool is_record() const { return is_record_; }
  constexpr std::span<const ColumnSpec> columns() const { return {columns_.data(), count_}; }

 private:
  static constexpr std::size_t kMostColumns = 32;

  constexpr TableSpec(std::string_view name, bool is_record) : name_(name), is_record_(is_record) {}

  std::string_view name_;
  bool is_record_;
  std::array<ColumnSpec, kMostColumns> columns_{};
  std::size_t count_ = 0;
};

/// A string literal that names a column of `kTable`. Any other does not compile.
template <const TableSpec& kTable>
class ColumnName {
 public:
  consteval ColumnName(const char* name) : name_(name) {  // NOLINT(google-explicit-constructor)
    for (const ColumnSpec& column : kTable.columns()) {
      if (column.name == name_) return;
    }
    the_table_has_no_such_column();
  }

  constexpr std::string_view text() const { return name_; }

 private:
  /// Not constexpr, so a call stops the compiler, which prints this name.
  static void the_table_has_no_such_column() {}

  std::string_view name_;
};

}  // namespace rankscope
