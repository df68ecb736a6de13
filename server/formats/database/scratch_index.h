#pragma once

#include <optional>

#include "common/system.h"
#include "server/base/sqlite/sqlite.h"

namespace rankscope::database {

/// Records in the order of a key, then of a place, then of their adding. They lie on disk, with a cache of
/// 8 MB, and adding is quickest if each key's places rise. Not thread-safe.
class ScratchIndex {
 public:
  struct Entry {
    std::int64_t key = 0;
    std::int64_t place = 0;
    std::string_view record;
  };

  /// An empty `folder` leaves the choice to SQLite.
  explicit ScratchIndex(const std::string& folder);

  void add(const Entry& entry);
  /// The next entry will be the first whose key is at least this. Call it once all are added.
  void seek(std::int64_t key);
  /// Its record holds until the next call.
  std::optional<Entry> next();

 private:
  sqlite::Database create(const std::string& folder);

  std::optional<TemporaryFolder> folder_;
  sqlite::Database database_;
  sqlite::Statement insert_;
  sqlite::Statement select_;
  std::int64_t serial_ = 0;
  bool has_ended_ = true;
};

}  // namespace rankscope::database
