#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/sqlite/sqlite.h"
#include "server/formats/input/input_stream.h"

/// What the readers of SQLite files share.
namespace rankscope::database {

using Row = sqlite::Statement;
using Columns = std::vector<std::string_view>;

bool starts_as_sqlite(InputStream& input);

/// A profiler's database, which may be damaged. Damage is noted and never thrown: what it hides is absent.
/// Not thread-safe.
class TraceDatabase {
 public:
  /// Enough to recognise the file and to look at its small tables. Of a compressed file it has only the
  /// start, as if the rest were cut off.
  explicit TraceDatabase(InputStream& input);
  /// All of the plain file `path`, which messages call `name`. It tells `sink` its progress and warnings.
  TraceDatabase(const std::string& path, std::string name, ParserSink& sink);
  TraceDatabase(const TraceDatabase&) = delete;
  TraceDatabase& operator=(const TraceDatabase&) = delete;

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return size_; }
  const std::set<std::string, std::less<>>& tables() const { return tables_; }
  bool has(std::string_view table) const { return tables_.contains(table); }
  bool has_column(std::string_view table, std::string_view column);
  /// Whether looking a row up by this column needs no index.
  bool is_row_id(std::string_view table, std::string_view column);
  /// Exact for a table whose rows were only appended. O(log n).
  std::uint64_t rough_row_count(std::string_view table);
  /// Fetches every page of the table, but decodes no row. 0 if it is absent or damaged.
  std::uint64_t row_count(std::string_view table);

  /// Calls `visit` with each row, as `Rows` gives them.
  void for_each(std::string_view table, const Columns& columns, const std::function<void(const Row&)>& visit);

  /// Empty, or the first damage that has been met: "a.db is cut short at byte 4096 of 8192".
  const std::string& damage() const { return damage_; }
  /// For indexes that must be built. Empty: wherever SQLite keeps temporary files.
  std::string scratch_folder() const { return sink_ != nullptr ? sink_->scratch_folder() : ""; }
  /// Throws on a cancel. Reading rows calls it often enough.
  void report_progress() const;

 private:
  friend class Rows;
  struct Shape {
    std::set<std::string, std::less<>> columns;
    std::string row_id;
  };

  void open(std::string_view header, const std::function<sqlite::Database()>& opener);
  bool ends_within_page() const { return page_size_ != 0 && size_ % page_size_ != 0; }
  const Shape& shape_of(std::string_view table);
  /// Runs `action`, and returns false if damage stopped it.
  static bool attempt(const std::function<void()>& action);
  /// The result of a function such as "count(*)" over a table, or 0.
  std::uint64_t aggregate(std::string_view function, std::string_view table);
  void note_damage(WarningKind kind, const std::string& message);
  void note_damaged_table(std::string_view table, std::optional<std::int64_t> last_row);

  std::string name_;
  ParserSink* sink_ = nullptr;
  std::uint64_t size_ = 0;
  std::uint64_t page_size_ = 0;
  std::optional<sqlite::Database> database_;
  std::set<std::string, std::less<>> tables_;
  std::map<std::string, Shape, std::less<>> shapes_;
  std::set<std::string, std::less<>> damaged_tables_;
  std::string damage_;
};

/// Some columns of a table's rows, in the order of their row ids. A table that is absent has no rows, and a
/// column that is absent is null. After a damaged page it goes on with a later row that can be reached.
class Rows {
 public:
  Rows(TraceDatabase& database, std::string_view table, const Columns& columns);

  /// Null at the end. The row holds until the next call.
  const Row* next();
  /// Of the row that `next` gave.
  std::int64_t id() const { return least_id_ - 1; }
  /// The next row will be the first whose id is at least this.
  void seek(std::int64_t id);

 private:
  TraceDatabase& database_;
  std::string table_;
  std::optional<Row> statement_;
  int id_column_;
  std::int64_t least_id_ = INT64_MIN;
  bool has_ended_ = false;
  std::uint32_t steps_ = 0;
  std::uint64_t wanted_rows_ = UINT64_MAX;  ///< After a seek.
  std::uint64_t rows_since_seek_ = 0;
};

}  // namespace rankscope::database
