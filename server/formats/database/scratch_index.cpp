#include "server/formats/database/scratch_index.h"

namespace rankscope::database {

sqlite::Database ScratchIndex::create(const std::string& folder) {
  auto database = sqlite::Database::scratch(
      folder.empty() ? "" : (folder_.emplace(folder, "index").path() / "entries").string());
  // The transaction never ends, so pages are written only when the cache is full.
  database.execute(
      "PRAGMA cache_size = -8192; BEGIN; CREATE TABLE entries(key INTEGER, place INTEGER, serial INTEGER, "
      "record BLOB, PRIMARY KEY(key, place, serial)) WITHOUT ROWID");
  return database;
}

ScratchIndex::ScratchIndex(const std::string& folder)
    : database_(create(folder)),
      insert_(database_.prepare("INSERT INTO entries VALUES(?, ?, ?, ?)")),
      select_(database_.prepare(
          "SELECT key, place, record FROM entries WHERE key >= ? ORDER BY key, place, serial")) {}

void ScratchIndex::add(const Entry& entry) {
  insert_.reset()
      .bind(0, entry.key)
      .bind(1, entry.place)
      .bind(2, serial_++)
      .bind_blob(3, entry.record)
      .step();
}

void ScratchIndex::seek(std::int64_t key) {
  select_.reset().bind(0, key);
  has_ended_ = false;
}

std::optional<ScratchIndex::Entry> ScratchIndex::next() {
  has_ended_ = has_ended_ || !select_.step();
  if (has_ended_) return std::nullopt;
  return Entry{select_.integer(0).value_or(0), select_.integer(1).value_or(0), select_.text(2)};
}

}  // namespace rankscope::database
