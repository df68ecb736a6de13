#pragma once

#include <memory>

#include "server/formats/database/scratch_index.h"
#include "server/formats/database/trace_database.h"

namespace rankscope::database {

/// Finds the rows of a table that have some integer in a key column, in place of a join, whose temporary
/// files would escape the importer's limits. Keys that are asked for in rising order cost one pass over the
/// table; any other costs O(log n).
///
/// Unless the key is the row id, the first search scans the table. If its keys never fall, as profilers write
/// them, every 64th is kept in memory. Otherwise all go into an index on disk.
class RowsByKey {
 public:
  RowsByKey(TraceDatabase& database, std::string_view table, std::string_view key, const Columns& columns);

  /// Null if there is none, or no key. A row holds until the next call.
  const Row* first(std::optional<std::int64_t> key);
  /// The next with the key that `first` found.
  const Row* next();

 private:
  struct Landmark {
    std::int64_t key;
    std::int64_t row_id;
  };

  void scan();
  void build_index();
  void seek(std::int64_t key);
  /// Moves to the next row in the order of keys.
  void load();

  TraceDatabase& database_;
  std::string table_;
  std::string key_name_;
  int key_column_;
  bool key_is_row_id_;
  bool is_scanned_ = false;
  Rows rows_;
  std::vector<Landmark> landmarks_;
  std::unique_ptr<ScratchIndex> index_;

  const Row* row_ = nullptr;
  std::int64_t key_ = INT64_MAX;  ///< Of `row_`, or the greatest at the end.
  /// All rows that have been passed have lesser keys than this.
  std::int64_t floor_ = INT64_MAX;
};

/// A table of texts by id, with the recent ones in memory.
class Strings {
 public:
  /// A text is the first of `columns` that is not empty.
  Strings(TraceDatabase& database, std::string_view table, const Columns& columns);

  /// Absent for an id that is null or unknown. The text holds until the next call.
  std::optional<std::string_view> find(std::optional<std::int64_t> id);

 private:
  struct Recent {
    std::optional<std::int64_t> id;
    std::optional<std::string> text;
  };

  RowsByKey rows_;
  int columns_;
  std::vector<Recent> recent_;
};

}  // namespace rankscope::database
