#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

/// A thin wrapper of libsqlite3. One thread at a time uses a database and its statements.
///
/// Failures are thrown as an Error with SQLite's own words: `system` if the disk or the memory failed,
/// `corrupt` if the file is damaged, and else `bad_request`.
namespace rankscope::sqlite {

/// Numbered as in SQLite.
enum class Type : std::uint8_t { integer = 1, real, text, blob, null };

/// Must not outlive its database. Parameters and columns both count from 0.
class Statement {
 public:
  /// Takes it over.
  explicit Statement(sqlite3_stmt* statement) : statement_(statement) {}
  /// For what this wrapper lacks.
  sqlite3_stmt* handle() const { return statement_.get(); }

  /// These require a new statement, or one that has been reset. Bytes are copied.
  Statement& bind(int parameter, std::int64_t value);
  Statement& bind_blob(int parameter, std::string_view bytes);
  /// Moves to the next row; false if there is none.
  bool step();
  /// Makes it ready to run again, also after a failure.
  Statement& reset();

  // Of the current row. Values of another type are converted by SQLite's rules.
  Type type(int column) const;
  std::optional<std::int64_t> integer(int column) const {  // Inline, or its result would stall in memory.
    const std::int64_t value = integer_or_zero(column);
    return value == 0 && type(column) == Type::null ? std::nullopt : std::optional(value);
  }
  std::int64_t integer_or_zero(int column) const;
  double real(int column) const;
  /// Also the bytes of a blob. Empty for null. It holds until the next `step` or `reset`.
  std::string_view text(int column) const;

 private:
  struct Finaliser {
    void operator()(sqlite3_stmt* statement) const;
  };

  std::unique_ptr<sqlite3_stmt, Finaliser> statement_;
};

class Database {
 public:
  /// For somebody else's file. It takes no lock, writes nothing beside the file, ignores any journal, and
  /// runs none of the file's views. Of a file that is cut or damaged, the intact pages can be read.
  static Database read_only(const std::string& path);
  /// The same, of a copy of these bytes.
  static Database read_only_copy(std::string_view bytes);
  /// For a file that nothing else uses and that need not survive a crash. Without a path, SQLite keeps it in
  /// memory and spills to its own temporary folder.
  static Database scratch(const std::string& path);
  /// An empty one, whose temporary files lie in the file system that SQLite knows by this name.
  static Database in_memory(const std::string& file_system);

  /// For what this wrapper lacks.
  sqlite3* handle() const { return connection_.get(); }

  /// Requires exactly one statement.
  Statement prepare(std::string_view sql) const;
  /// Runs any number of statements.
  void execute(const std::string& sql) const;
  /// How often a page has been fetched from the file.
  std::uint64_t pages_read() const;

 private:
  struct Closer {
    void operator()(sqlite3* connection) const;
  };
  Database(const std::string& uri, int flags);
  void distrust_content() const;

  std::unique_ptr<sqlite3, Closer> connection_;
};

/// The name of a table or column, as it must stand in a statement.
std::string quoted_name(std::string_view name);

}  // namespace rankscope::sqlite
