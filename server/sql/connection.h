#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/base/sqlite/sqlite.h"
#include "server/sql/mistakes.h"
#include "server/sql/temporary_space.h"
#include "server/sql/virtual_tables.h"

namespace rankscope::sql {

/// Whom a running statement reports to. Both may throw, which ends it.
struct Watcher {
  std::function<void()> check;
  std::function<void(std::string_view stage, double fraction)> progress;
};

/// A user's statement, which only reads. It must not outlive its connection.
struct Prepared {
  sqlite::Statement statement;
  std::vector<std::string> columns;  ///< No two have one name.
  std::set<std::string> tables;      ///< Those that it reads.
};

/// A database whose tables are a trace's, and in which a user can do nothing but read them. Not thread-safe.
class Connection {
 public:
  /// The trace must outlive it.
  Connection(const Trace& trace, const Allowance& allowance);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  const Tables& tables() const { return tables_.tables(); }
  /// Throws, with the place of the mistake, unless `text` is one statement that only reads.
  Prepared prepare(std::string_view text);

  /// Gives `take` one row after another, as long as it returns true. A row holds only during that call.
  void run(Prepared& prepared, const Scope& scope, const Watcher& watcher,
           const std::function<bool(std::span<const Value>)>& take);

  /// Adds a real table, which lies in the temporary space.
  void create_table(const NamedColumns& table);
  /// Adds rows to it, as long as `next` fills one in.
  void fill_table(const std::string& table, const std::function<bool(std::span<Value>)>& next);

 private:
  static int authorize(void* own, int action, const char* first, const char* second, const char* database,
                       const char* view) noexcept;
  static int pulse(void* own) noexcept;
  /// Throws what a table or a file has thrown, or else SQLite's own complaint.
  [[noreturn]] void fail_with(int status);

  std::exception_ptr failure_;
  TableContext context_;
  VirtualTables tables_;
  TemporarySpace space_;
  std::vector<NamedColumns> schema_;
  const Watcher* watcher_ = nullptr;  ///< While a statement runs.
  bool is_guarded_ = true;            ///< False only for our own statements.
  unsigned pulses_ = 0;
  std::set<std::string> tables_read_;
  sqlite::Database database_;
};

}  // namespace rankscope::sql
