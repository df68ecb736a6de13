#include "server/formats/database/rows_by_key.h"

#include <algorithm>
#include <utility>

namespace rankscope::database {
namespace {

constexpr std::uint64_t kRowsPerLandmark = 64;
/// Stepping over this many keys costs about as much as a search.
constexpr std::uint64_t kNearKeys = 16;
constexpr std::size_t kRecentStrings = 4096;

Columns with_key(Columns columns, std::string_view key) {
  columns.push_back(key);
  return columns;
}

}  // namespace

RowsByKey::RowsByKey(TraceDatabase& database, std::string_view table, std::string_view key,
                     const Columns& columns)
    : database_(database),
      table_(table),
      key_name_(key),
      key_column_(static_cast<int>(columns.size())),
      key_is_row_id_(database.is_row_id(table, key)),
      rows_(database, table, key_is_row_id_ ? columns : with_key(columns, key)) {}

void RowsByKey::scan() {
  Rows keys(database_, table_, {key_name_});
  std::int64_t last = INT64_MIN;
  for (std::uint64_t count = 0; const Row* row = keys.next();) {
    const std::optional<std::int64_t> own = row->integer(0);
    if (!own) continue;
    if (*own < last) return build_index();
    last = *own;
    if (count++ % kRowsPerLandmark == 0) landmarks_.push_back({last, keys.id()});
  }
}

void RowsByKey::build_index() {
  landmarks_ = {};
  index_ = std::make_unique<ScratchIndex>(database_.scratch_folder());
  Rows keys(database_, table_, {key_name_});
  while (const Row* row = keys.next()) {
    if (const auto own = row->integer(0)) index_->add({*own, keys.id()});
  }
}

void RowsByKey::seek(std::int64_t key) {
  if (key_is_row_id_) return rows_.seek(key);
  if (!std::exchange(is_scanned_, true)) scan();
  if (index_) return index_->seek(key);
  const auto after = std::ranges::lower_bound(landmarks_, key, {}, &Landmark::key);
  rows_.seek(after == landmarks_.begin() ? INT64_MIN : std::prev(after)->row_id);
}

void RowsByKey::load() {
  for (;;) {
    const auto entry = index_ ? index_->next() : std::nullopt;
    if (entry) rows_.seek(entry->place);
    row_ = index_ && !entry ? nullptr : rows_.next();
    if (entry && (row_ == nullptr || rows_.id() != entry->place)) continue;
    const auto key = row_ == nullptr ? INT64_MAX : key_is_row_id_ ? rows_.id() : row_->integer(key_column_);
    if (!key) continue;
    key_ = *key;
    return;
  }
}

const Row* RowsByKey::first(std::optional<std::int64_t> key) {
  if (!key || *key == INT64_MAX) return nullptr;
  const bool is_far =
      *key > key_ && static_cast<std::uint64_t>(*key) - static_cast<std::uint64_t>(key_) > kNearKeys;
  if (*key < floor_ || is_far) {
    seek(*key);
    load();
    floor_ = *key;
  }
  for (; key_ < *key; floor_ = *key) load();
  return key_ == *key ? row_ : nullptr;
}

const Row* RowsByKey::next() {
  const std::int64_t key = key_;
  floor_ = key + 1;
  load();
  return key_ == key ? row_ : nullptr;
}

Strings::Strings(TraceDatabase& database, std::string_view table, const Columns& columns)
    : rows_(database, table, "id", columns),
      columns_(static_cast<int>(columns.size())),
      recent_(kRecentStrings) {}

std::optional<std::string_view> Strings::find(std::optional<std::int64_t> id) {
  if (!id) return std::nullopt;
  // Some writers give each process a range of ids that differ only in their high bits.
  const auto bits = static_cast<std::uint64_t>(*id);
  Recent& recent = recent_[(bits + (bits >> 32) * 0x9e3779b1) % kRecentStrings];
  if (recent.id != id) {
    recent = {id};
    const Row* row = rows_.first(id);
    for (int i = 0; row != nullptr && i < columns_ && recent.text.value_or("").empty(); ++i)
      recent.text = row->text(i);
  }
  return recent.text;
}

}  // namespace rankscope::database
