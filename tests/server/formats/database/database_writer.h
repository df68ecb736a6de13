#pragma once

#include "server/base/sqlite/sqlite.h"
#include "tests/support/scratch.h"

namespace rankscope::database {

/// Small pages let a small file have trees of several levels.
inline constexpr std::size_t kTestPageBytes = 512;

/// The SQLite file that these statements make.
inline std::string bytes_of(const std::string& statements) {
  const testing::ScratchFolder folder;
  const std::string path = folder.path() / "database";
  sqlite::Database::scratch(path).execute("PRAGMA page_size = 512; BEGIN;" + statements + "; COMMIT");
  return testing::contents_of(path);
}

/// The start of a statement that has the numbers from 1 to `count` as `i` in the table `numbers`.
inline std::string with_numbers(int count) {
  return "WITH RECURSIVE numbers(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM numbers WHERE i < " +
         std::to_string(count) + ") ";
}

}  // namespace rankscope::database
