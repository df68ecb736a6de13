#include "server/sql/connection.h"

#include <sqlite3.h>

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/text.h"
#include "server/query/subject.h"
#include "server/sql/regexp.h"
#include "server/sql/sqlite_values.h"

namespace rankscope::sql {
namespace {

/// Few, since one instruction may be slow. Usually they take 20 us, and so there is a report a millisecond.
constexpr int kInstructionsPerPulse = 1000;
constexpr unsigned kPulsesPerReport = 64;
/// Twice the longest attributes, and half of the longest reply.
constexpr int kLongestValue = 32 << 20;

/// The functions of SQLite that reach beyond their arguments.
bool is_unsafe_function(const char* name) {
  return std::ranges::any_of(std::array{"load_extension", "fts3_tokenizer", "sqlite_log", "rtreecheck"},
                             [&](const char* unsafe) { return sqlite3_stricmp(name, unsafe) == 0; });
}

[[noreturn]] void refuse_all_but_reading() {
  fail(ErrorCode::bad_request, "a statement can only read the trace's tables; begin it with SELECT or WITH");
}

/// As keys of JSON they must differ, and as columns of a table also in more than their case.
std::vector<std::string> distinct_column_names(sqlite3_stmt* statement) {
  const auto less = [](const std::string& one, const std::string& other) {
    return sqlite3_stricmp(one.c_str(), other.c_str()) < 0;
  };
  std::set<std::string, decltype(less)> taken(less);
  std::vector<std::string> names;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    const char* given = sqlite3_column_name(statement, column);
    if (given == nullptr) throw std::bad_alloc();
    std::string name = given;
    for (int copy = 1; !taken.insert(name).second; ++copy) name = fmt::format("{}:{}", given, copy);
    names.push_back(to_utf8(name));
  }
  return names;
}

Value value_in(const Prepared& prepared, int column) {
  sqlite3_value* value = sqlite3_column_value(prepared.statement.handle(), column);
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return integer_value(sqlite3_value_int64(value));
    case SQLITE_FLOAT:
      return sqlite3_value_double(value);
    case SQLITE_TEXT:
      return text_of(value);
    case SQLITE_NULL:
      return {};
    default:
      fail(ErrorCode::bad_request, "the column {} holds a blob, which an answer cannot; put hex() around it",
           prepared.columns[column]);
  }
}

int bind_value(sqlite3_stmt* statement, int parameter, const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    return sqlite3_bind_int64(statement, parameter, *integer);
  if (const auto* real = std::get_if<double>(&value)) return sqlite3_bind_double(statement, parameter, *real);
  if (const auto* text = std::get_if<std::string_view>(&value))
    return sqlite3_bind_text64(statement, parameter, text->empty() ? "" : text->data(), text->size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  return sqlite3_bind_null(statement, parameter);
}

/// Does something when it goes.
template <class Action>
struct AtExit {
  Action action;
  ~AtExit() { action(); }
};
template <class Action>
AtExit(Action) -> AtExit<Action>;

}  // namespace

Connection::Connection(const Trace& trace, const Allowance& allowance)
    : context_{trace, allowance, nullptr, [this] { watcher_->check(); }},
      tables_(make_tables(context_), failure_),
      space_(trace, allowance, failure_),
      database_(sqlite::Database::in_memory(space_.name())) {
  sqlite3* database = database_.handle();
  sqlite3_hard_heap_limit64(static_cast<sqlite3_int64>(allowance.heap_bytes()));
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, kLongestValue);
  sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
  // Otherwise a misspelt name in double quotes would silently be taken for text.
  sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  std::array<const char*, 3> kept_modules{"json_each", "json_tree", nullptr};
  sqlite3_drop_modules(database, kept_modules.data());
  define_regexp(database);
  tables_.add_to(database);

  std::string setup = fmt::format(
      "PRAGMA temp_store = FILE; PRAGMA cache_size = -{};"
      "SELECT 0 FROM json_each('[]'), json_tree('[]')",
      allowance.sorting_bytes() / 1024);
  for (const auto& table : tables()) {
    NamedColumns& named = schema_.emplace_back(NamedColumns{std::string(table->shape().name)});
    for (const ColumnSpec& column : table->shape().spec.columns()) named.columns.emplace_back(column.name);
    // Its first use declares a table, which the guard would take for writing.
    setup += fmt::format(" LIMIT 0; SELECT 0 FROM {}", named.table);
  }
  database_.execute(setup + " LIMIT 0");
  sqlite3_set_authorizer(database, authorize, this);
  sqlite3_progress_handler(database, kInstructionsPerPulse, pulse, this);
}

int Connection::authorize(void* own, int action, const char* first, const char* second,
                          const char* /*database*/, const char* /*view*/) noexcept {
  Connection& connection = *static_cast<Connection*>(own);
  if (!connection.is_guarded_ || action == SQLITE_SELECT || action == SQLITE_RECURSIVE) return SQLITE_OK;
  try {
    if (action == SQLITE_READ) {
      for (const NamedColumns& known : connection.schema_) {
        if (sqlite3_stricmp(first, known.table.c_str()) == 0) connection.tables_read_.insert(known.table);
      }
    } else if (action != SQLITE_FUNCTION) {
      refuse_all_but_reading();
    } else if (is_unsafe_function(second)) {
      fail(ErrorCode::bad_request, "a statement can only read the trace's tables, so it cannot call {}()",
           second);
    }
    return SQLITE_OK;
  } catch (...) {
    connection.failure_ = std::current_exception();
    return SQLITE_DENY;
  }
}

int Connection::pulse(void* own) noexcept {
  Connection& connection = *static_cast<Connection*>(own);
  if (connection.watcher_ == nullptr) return 0;
  try {
    if (++connection.pulses_ % kPulsesPerReport != 0) {
      connection.watcher_->check();
    } else if (const auto pass = connection.tables_.progress()) {
      connection.watcher_->progress(fmt::format("reading {}", pass->table), pass->fraction);
    } else {
      connection.watcher_->progress("computing", 0);
    }
    return 0;
  } catch (...) {
    connection.failure_ = std::current_exception();
    return 1;
  }
}

void Connection::fail_with(int status) {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (status == SQLITE_NOMEM)
    fail(ErrorCode::limit,
         "the statement needs more memory than SQL may take; ask for less, or raise --memory");
  if (status == SQLITE_TOOBIG)
    fail(ErrorCode::limit, "a value of the statement is larger than 32 MB; ask for less");
  const std::string complaint = to_utf8(sqlite3_errmsg(database_.handle()));
  if (complaint == "integer overflow")
    fail(ErrorCode::bad_request, "{}; total() adds up what is too large for sum()", complaint);
  throw Error(ErrorCode::bad_request, complaint);
}

Prepared Connection::prepare(std::string_view text) {
  constexpr std::size_t kLongestStatement = 1 << 20;
  if (text.size() > kLongestStatement)
    fail(ErrorCode::limit, "the statement is longer than 1 MB; shorten it");
  if (text.find('\0') != std::string_view::npos)
    fail(ErrorCode::bad_request, "the statement holds a null byte; remove it");
  tables_read_.clear();
  std::optional<sqlite::Statement> found;
  // Empty statements and comments give none.
  for (std::string_view rest = text; !rest.empty();) {
    sqlite3_stmt* made = nullptr;
    const char* tail = nullptr;
    const int status =
        sqlite3_prepare_v2(database_.handle(), rest.data(), static_cast<int>(rest.size()), &made, &tail);
    sqlite::Statement statement(made);
    const std::size_t begin = text.size() - rest.size();
    if (found && (made != nullptr || status != SQLITE_OK)) {
      failure_ = nullptr;
      fail(ErrorCode::bad_request, "{}; join them with WITH or UNION ALL",
           explain_mistake("a second statement follows the first", text,
                           text.find_first_not_of(" \t\r\n", begin), schema_));
    }
    if (status == SQLITE_ERROR && !failure_) {
      const int offset = sqlite3_error_offset(database_.handle());
      const std::string_view complaint = sqlite3_errmsg(database_.handle());
      if (complaint.ends_with("may not be modified")) refuse_all_but_reading();
      const bool has_place = offset >= 0 && std::cmp_less_equal(offset, rest.size());
      throw Error(ErrorCode::bad_request,
                  to_utf8(explain_mistake(complaint, text, only_if(has_place, begin + offset), schema_)));
    }
    if (status != SQLITE_OK) fail_with(status);
    if (made != nullptr) found = std::move(statement);
    rest.remove_prefix(tail - rest.data());
  }
  if (!found) fail(ErrorCode::bad_request, "the statement is empty; try SELECT * FROM slots LIMIT 10");
  sqlite3_stmt* statement = found->handle();
  if (sqlite3_stmt_readonly(statement) == 0 || sqlite3_column_count(statement) == 0) refuse_all_but_reading();
  if (sqlite3_bind_parameter_count(statement) > 0)
    fail(ErrorCode::bad_request, "nothing fills the parameters of a statement; write their values into it");
  return {std::move(*found), distinct_column_names(statement), std::move(tables_read_)};
}

void Connection::run(Prepared& prepared, const Scope& scope, const Watcher& watcher,
                     const std::function<bool(std::span<const Value>)>& take) {
  context_.scope = &scope;
  watcher_ = &watcher;
  const AtExit end{[&] {
    prepared.statement.reset();
    watcher_ = nullptr;
    context_.scope = nullptr;
  }};
  std::vector<Value> row(prepared.columns.size());
  do {
    const int status = sqlite3_step(prepared.statement.handle());
    if (failure_ || (status != SQLITE_ROW && status != SQLITE_DONE)) fail_with(status);
    if (status == SQLITE_DONE) return;
    for (std::size_t column = 0; column < row.size(); ++column)
      row[column] = value_in(prepared, static_cast<int>(column));
  } while (take(row));
}

void Connection::create_table(const NamedColumns& table) {
  is_guarded_ = false;
  const AtExit guard{[this] { is_guarded_ = true; }};
  std::string columns;
  for (const std::string& column : table.columns)
    columns += (columns.empty() ? "" : ", ") + sqlite::quoted_name(column);
  database_.execute(
      fmt::format("PRAGMA temp.journal_mode = OFF; CREATE TEMP TABLE {}({})", table.table, columns));
  schema_.push_back(table);
}

void Connection::fill_table(const std::string& table, const std::function<bool(std::span<Value>)>& next) {
  is_guarded_ = false;
  const AtExit guard{[this] { is_guarded_ = true; }};
  std::vector<Value> row(std::ranges::find(schema_, table, &NamedColumns::table)->columns.size());
  std::string parameters = "?";
  for (std::size_t column = 1; column < row.size(); ++column) parameters += ", ?";
  sqlite::Statement insert = database_.prepare(fmt::format("INSERT INTO {} VALUES ({})", table, parameters));
  database_.execute("BEGIN");
  while (next(row)) {
    for (int column = 0; std::cmp_less(column, row.size()); ++column) {
      if (const int status = bind_value(insert.handle(), column + 1, row[column]); status != SQLITE_OK)
        fail_with(status);
    }
    if (const int status = sqlite3_step(insert.handle()); status != SQLITE_DONE) fail_with(status);
    insert.reset();
  }
  if (const int status = sqlite3_exec(database_.handle(), "COMMIT", nullptr, nullptr, nullptr);
      status != SQLITE_OK)
    fail_with(status);
}

}  // namespace rankscope::sql
