#include "server/base/sqlite/sqlite.h"

#include <sqlite3.h>

#include <algorithm>
#include <filesystem>

#include "common/error.h"

namespace rankscope::sqlite {
namespace {

ErrorCode code_of(int status) {
  switch (status & 0xff) {
    case SQLITE_CANTOPEN:
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_NOMEM:
    case SQLITE_PERM:
      return ErrorCode::system;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_TOOBIG:
      return ErrorCode::corrupt;
    default:
      return ErrorCode::bad_request;
  }
}

void check(int status, sqlite3* connection) {
  if (status == SQLITE_OK) return;
  const ErrorCode code = code_of(status);
  const char* file = code == ErrorCode::system ? sqlite3_db_filename(connection, "main") : nullptr;
  if (file != nullptr && *file != '\0') fail(code, "cannot use {}: {}", file, sqlite3_errmsg(connection));
  throw Error(code, sqlite3_errmsg(connection));
}

std::string uri_of(const std::string& path, std::string_view parameters) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(path).string())
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:x}", int{c}) : std::string(1, c);
  return fmt::format("{}?{}", uri, parameters);
}

}  // namespace

void Statement::Finaliser::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Statement& Statement::bind(int parameter, std::int64_t value) {
  check(sqlite3_bind_int64(statement_.get(), parameter + 1, value), sqlite3_db_handle(statement_.get()));
  return *this;
}

Statement& Statement::bind_blob(int parameter, std::string_view bytes) {
  check(sqlite3_bind_blob64(statement_.get(), parameter + 1, bytes.empty() ? "" : bytes.data(), bytes.size(),
                            SQLITE_TRANSIENT),
        sqlite3_db_handle(statement_.get()));
  return *this;
}

bool Statement::step() {
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) check(status, sqlite3_db_handle(statement_.get()));
  return status == SQLITE_ROW;
}

Statement& Statement::reset() {
  sqlite3_reset(statement_.get());  // It only repeats the failure of the last step.
  return *this;
}

Type Statement::type(int column) const {
  return static_cast<Type>(sqlite3_column_type(statement_.get(), column));
}

std::int64_t Statement::integer_or_zero(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

double Statement::real(int column) const { return sqlite3_column_double(statement_.get(), column); }

std::string_view Statement::text(int column) const {
  const void* bytes = type(column) == Type::blob ? sqlite3_column_blob(statement_.get(), column)
                                                 : sqlite3_column_text(statement_.get(), column);
  if (bytes == nullptr) return {};
  return {static_cast<const char*>(bytes),
          static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Database::Closer::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

Database::Database(const std::string& uri, int flags) {
  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(uri.c_str(), &connection, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (status != SQLITE_OK) fail(code_of(status), "cannot open {}: {}", uri, sqlite3_errstr(status));
}

void Database::distrust_content() const {
  constexpr int kLongestValue = 64 << 20;
  sqlite3* connection = connection_.get();
  sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, kLongestValue);
  check(sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr), connection);
  check(sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr), connection);
  check(sqlite3_drop_modules(connection, nullptr), connection);
  // Otherwise SQLite refuses all of a file that is shorter than its header says.
  check(sqlite3_db_config(connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr), connection);
  execute("PRAGMA cell_size_check = ON; PRAGMA query_only = ON");
}

Database Database::read_only(const std::string& path) {
  Database database(uri_of(path, "immutable=1"), SQLITE_OPEN_READONLY);
  database.distrust_content();
  return database;
}

Database Database::read_only_copy(std::string_view bytes) {
  Database database(":memory:", SQLITE_OPEN_READWRITE);
  auto* copy = static_cast<unsigned char*>(sqlite3_malloc64(bytes.size() + 1));
  if (copy == nullptr) throw std::bad_alloc();
  std::ranges::copy(bytes, copy);
  // These two bytes may ask for a write-ahead log, which a database in memory cannot have.
  constexpr std::size_t kFormatVersions = 18;
  if (bytes.size() >= kFormatVersions + 2) std::fill_n(copy + kFormatVersions, 2, 1);
  const auto size = static_cast<sqlite3_int64>(bytes.size());
  sqlite3* connection = database.connection_.get();
  check(sqlite3_deserialize(connection, "main", copy, size, size,
                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_READONLY),
        connection);
  database.distrust_content();
  return database;
}

Database Database::scratch(const std::string& path) {
  // Some file systems of clusters have no locks.
  Database database(path.empty() ? "" : uri_of(path, "nolock=1"), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  return database;
}

Database Database::in_memory(const std::string& file_system) {
  return {"file::memory:?vfs=" + file_system, SQLITE_OPEN_READWRITE};
}

Statement Database::prepare(std::string_view sql) const {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr),
        connection_.get());
  return Statement(statement);
}

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr), connection_.get());
}

std::uint64_t Database::pages_read() const {
  int misses = 0;
  int unused = 0;
  sqlite3_db_status(connection_.get(), SQLITE_DBSTATUS_CACHE_MISS, &misses, &unused, 0);
  return static_cast<unsigned>(misses);
}

std::string quoted_name(std::string_view name) {
  // In double quotes, a name that does not exist would silently be taken for text.
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

}  // namespace rankscope::sqlite
