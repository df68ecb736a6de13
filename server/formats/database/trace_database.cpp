#include "server/formats/database/trace_database.h"

#include "common/ascii.h"
#include "common/error.h"
#include "common/text.h"

namespace rankscope::database {
namespace {

constexpr std::size_t kHeaderBytes = 100;
/// Profilers create their tables, and fill the small ones, before they write events.
constexpr std::size_t kCompressedHeadBytes = std::size_t{4} << 20;

std::uint64_t header_field(std::string_view header, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  for (const unsigned char byte : header.substr(std::min(offset, header.size()), size))
    value = value << 8 | byte;
  return value;
}

}  // namespace

bool starts_as_sqlite(InputStream& input) {
  using namespace std::string_view_literals;
  constexpr std::string_view kMagic = "SQLite format 3\0"sv;
  return input.peek(kMagic.size()) == kMagic;
}

TraceDatabase::TraceDatabase(InputStream& input) : name_(input.path()), size_(input.file_size()) {
  if (!input.compressed()) {
    open(input.peek(kHeaderBytes), [&] { return sqlite::Database::read_only(name_); });
    return;
  }
  const std::string_view head = input.peek(kCompressedHeadBytes);
  size_ = head.size() < kCompressedHeadBytes ? head.size() : UINT64_MAX;
  open(head, [&] { return sqlite::Database::read_only_copy(head); });
}

TraceDatabase::TraceDatabase(const std::string& path, std::string name, ParserSink& sink)
    : name_(std::move(name)), sink_(&sink) {
  InputStream input(path);
  size_ = input.file_size();
  open(input.peek(kHeaderBytes), [&] { return sqlite::Database::read_only(path); });
}

void TraceDatabase::open(std::string_view header, const std::function<sqlite::Database()>& opener) {
  page_size_ = header_field(header, 16, 2) == 1 ? 65536 : header_field(header, 16, 2);
  // The count of pages holds only if it was written with the last change.
  const bool knows_size = header_field(header, 24, 4) == header_field(header, 92, 4);
  const std::uint64_t whole_size = knows_size ? page_size_ * header_field(header, 28, 4) : 0;
  if (size_ < std::max<std::uint64_t>(whole_size, kHeaderBytes))
    note_damage("cut_file", fmt::format("{} is cut short at byte {}", name_, size_));
  if (!attempt([&] { database_ = opener(); })) return note_damaged_table("sqlite_master", std::nullopt);
  tables_ = {"sqlite_master"};
  shapes_["sqlite_master"].columns = {"type", "name"};
  for_each("sqlite_master", {"type", "name"}, [&](const Row& row) {
    if (row.text(0) == "table") tables_.emplace(row.text(1));
  });
}

bool TraceDatabase::attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::system) throw;
    return false;
  }
}

const TraceDatabase::Shape& TraceDatabase::shape_of(std::string_view table) {
  const auto [found, is_new] = shapes_.try_emplace(std::string(table));
  Shape& shape = found->second;
  if (!is_new || !database_ || !has(table)) return shape;
  attempt([&] {
    enum : std::uint8_t { column_name = 1, type = 2, place_in_key = 5 };
    int key_columns = 0;
    for (Row column = database_->prepare("PRAGMA table_info(" + sqlite::quoted_name(table) + ")");
         column.step();) {
      shape.columns.emplace(column.text(column_name));
      if (column.integer(place_in_key) == 0) continue;
      const bool is_id = ++key_columns == 1 && lower_case(column.text(type)) == "integer";
      shape.row_id = is_id ? column.text(column_name) : "";
    }
  });
  return shape;
}

bool TraceDatabase::has_column(std::string_view table, std::string_view column) {
  return shape_of(table).columns.contains(column);
}

bool TraceDatabase::is_row_id(std::string_view table, std::string_view column) {
  return shape_of(table).row_id == column;
}

std::uint64_t TraceDatabase::aggregate(std::string_view function, std::string_view table) {
  std::int64_t value = 0;
  if (!database_ || !has(table)) return 0;
  attempt([&] {
    Row row = database_->prepare(
        fmt::format("SELECT {} FROM {} NOT INDEXED", function, sqlite::quoted_name(table)));
    if (row.step()) value = row.integer_or_zero(0);
  });
  return std::max<std::int64_t>(value, 0);
}

std::uint64_t TraceDatabase::rough_row_count(std::string_view table) {
  return std::min(aggregate("max(_rowid_)", table), size_);
}

std::uint64_t TraceDatabase::row_count(std::string_view table) { return aggregate("count(*)", table); }

void TraceDatabase::for_each(std::string_view table, const Columns& columns,
                             const std::function<void(const Row&)>& visit) {
  Rows rows(*this, table, columns);
  while (const Row* row = rows.next()) visit(*row);
}

void TraceDatabase::note_damage(WarningKind kind, const std::string& message) {
  if (damage_.empty()) damage_ = message;
  if (sink_ != nullptr) sink_->warn(kind, message + ", so events are missing");
}

void TraceDatabase::note_damaged_table(std::string_view table, std::optional<std::int64_t> last_row) {
  if (!damaged_tables_.emplace(table).second) return;
  note_damage("damaged_table",
              fmt::format("the table {} of {} is damaged {}", printable(table), name_,
                          last_row ? fmt::format("after row {}", *last_row) : "at its start"));
}

void TraceDatabase::report_progress() const {
  if (sink_ == nullptr || !database_) return;
  const auto bytes = static_cast<double>(database_->pages_read() * page_size_);
  sink_->progress(std::min(1.0, bytes / static_cast<double>(size_)));
}

Rows::Rows(TraceDatabase& database, std::string_view table, const Columns& columns)
    : database_(database), table_(table), id_column_(static_cast<int>(columns.size())) {
  if (!database.database_ || !database.has(table)) return;
  std::string sql = "SELECT ";
  for (const std::string_view column : columns)
    sql += (database.has_column(table, column) ? sqlite::quoted_name(column) : "NULL") + ", ";
  // An index of the file could give the rows in another order.
  sql += "_rowid_ FROM " + sqlite::quoted_name(table) + " NOT INDEXED WHERE _rowid_ >= ?";
  if (!TraceDatabase::attempt([&] { statement_ = database.database_->prepare(sql); }))
    database.note_damaged_table(table, std::nullopt);
  if (const double fraction = database.sink_ != nullptr ? database.sink_->wanted_fraction() : 1;
      fraction < 1) {
    constexpr std::uint64_t kRowsOfDefinitions = 4096;  // Tables of threads, devices and the like stay whole.
    const auto rows = static_cast<double>(database.rough_row_count(table));
    wanted_rows_ = std::max(kRowsOfDefinitions, static_cast<std::uint64_t>(fraction * rows));
  }
  seek(INT64_MIN);
}

void Rows::seek(std::int64_t id) {
  least_id_ = id;
  has_ended_ = false;
  rows_since_seek_ = 0;
  if (statement_) statement_->reset().bind(0, id);
}

const Row* Rows::next() {
  if (!statement_ || ++rows_since_seek_ > wanted_rows_) return nullptr;
  if (++steps_ % 65536 == 0) database_.report_progress();
  // A damaged page does not say which rows it held, so the leaps over it double.
  for (std::int64_t leap = 1; !has_ended_;) {
    try {
      has_ended_ = !statement_->step();
      if (has_ended_) break;
      // Ids that fall are damage too. Refusing them also ends a tree whose pages refer to each other.
      if (const std::int64_t id = statement_->integer(id_column_).value_or(0);
          id >= least_id_ && id < INT64_MAX) {
        least_id_ = id + 1;
        // A page fills from its end, so the first row found in one that was cut may be partly zeros.
        if (leap == 1 || !database_.ends_within_page()) return &*statement_;
        leap = 1;
        continue;
      }
    } catch (const Error& error) {
      if (error.code() == ErrorCode::system) throw;
    }
    database_.note_damaged_table(table_, least_id_ == INT64_MIN ? std::nullopt : std::optional(id()));
    constexpr std::int64_t kFarthest = std::int64_t{1} << 61;
    has_ended_ = leap == kFarthest || least_id_ > kFarthest;
    if (!has_ended_) seek(std::max<std::int64_t>(least_id_, 0) + leap);
    leap *= 2;
  }
  return nullptr;
}

}  // namespace rankscope::database
