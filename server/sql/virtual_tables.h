#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "server/sql/table.h"

struct sqlite3;

namespace rankscope::sql {

/// Lets a database of SQLite read some tables. It must outlive the database.
class VirtualTables {
 public:
  /// An exception cannot pass through SQLite, so it is put in `failure`, and the statement fails.
  VirtualTables(Tables tables, std::exception_ptr& failure);
  ~VirtualTables();

  void add_to(sqlite3* database);
  const Tables& tables() const { return tables_; }

  struct Progress {
    std::string_view table;
    double fraction;
  };
  /// That of the outermost pass that is under way, if any is.
  std::optional<Progress> progress() const;

 private:
  struct Module;
  struct Cursor;

  Tables tables_;
  std::exception_ptr& failure_;
  std::vector<std::unique_ptr<Module>> modules_;
  std::vector<const Cursor*> reading_;  ///< Those that are on a row, in the order of their start.
};

}  // namespace rankscope::sql
