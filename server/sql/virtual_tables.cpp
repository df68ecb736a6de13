#include "server/sql/virtual_tables.h"

#include <sqlite3.h>

#include "common/error.h"
#include "common/text.h"
#include "server/base/sqlite/sqlite.h"
#include "server/sql/plan.h"

namespace rankscope::sql {
namespace {

/// A rowid could not hold a row's key, so that is a hidden column after the others.
std::string declaration_of(const TableSpec& spec) {
  std::string columns;
  for (const ColumnSpec& column : spec.columns())
    columns += fmt::format("{} {}, ", sqlite::quoted_name(column.name), type_name(column.kind));
  return fmt::format("CREATE TABLE x({}_key BLOB HIDDEN PRIMARY KEY) WITHOUT ROWID", columns);
}

void give_text(sqlite3_context* context, std::string_view text, std::string& buffer) {
  if (is_printable_ascii(text)) {
    // Unless a text comes with its null byte, SQLite allocates anew for each function that looks at it.
    sqlite3_result_text(context, buffer.assign(text).c_str(), -1, SQLITE_TRANSIENT);
  } else {
    buffer = to_utf8(text);
    sqlite3_result_text64(context, buffer.c_str(), buffer.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
}

void give_value(sqlite3_context* context, const Value& value, std::string& buffer) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    sqlite3_result_int64(context, *integer);
  } else if (const auto* text = std::get_if<std::string_view>(&value)) {
    give_text(context, *text, buffer);
  } else if (const auto* real = std::get_if<double>(&value)) {
    sqlite3_result_double(context, *real);
  }
}

}  // namespace

struct VirtualTables::Cursor : sqlite3_vtab_cursor {
  Module& module;
  std::optional<Conditions> conditions;
  std::unique_ptr<Rows> rows;  ///< Null unless it is on a row.
  std::string text;
};

/// Each table is a module of its own, which needs no CREATE. Its static functions are called by SQLite.
struct VirtualTables::Module : sqlite3_vtab {
  VirtualTables& owner;
  Table& table;
  std::vector<Plan> plans;

  template <class Action>
  int attempt(Action action) noexcept {
    try {
      action();
      return SQLITE_OK;
    } catch (...) {
      owner.failure_ = std::current_exception();
      return SQLITE_ERROR;
    }
  }

  void end_pass(Cursor& cursor) {
    std::erase(owner.reading_, &cursor);
    cursor.rows.reset();
  }

  static int connect(sqlite3* database, void* own, int /*count*/, const char* const* /*arguments*/,
                     sqlite3_vtab** connected, char** /*error*/) {
    Module& module = *static_cast<Module*>(own);
    *connected = &module;
    return module.attempt([&] {
      if (sqlite3_declare_vtab(database, declaration_of(module.table.shape().spec).c_str()) != SQLITE_OK)
        fail(ErrorCode::system, "cannot declare a table to SQLite: {}", sqlite3_errmsg(database));
    });
  }

  static int disconnect(sqlite3_vtab* /*table*/) { return SQLITE_OK; }

  static int plan(sqlite3_vtab* table, sqlite3_index_info* offer) {
    Module& module = *static_cast<Module*>(table);
    return module.attempt([&] {
      offer->idxNum = static_cast<int>(module.plans.size());
      const Plan& added = module.plans.emplace_back(module.table.shape(), *offer);
      offer->idxStr = sqlite3_mprintf("%s", added.description().c_str());
      offer->needToFreeIdxStr = 1;
    });
  }

  static int open(sqlite3_vtab* table, sqlite3_vtab_cursor** opened) {
    Module& module = *static_cast<Module*>(table);
    return module.attempt([&] { *opened = new Cursor{{}, module}; });
  }

  static int close(sqlite3_vtab_cursor* opened) {
    const std::unique_ptr<Cursor> cursor(static_cast<Cursor*>(opened));
    cursor->module.end_pass(*cursor);
    return SQLITE_OK;
  }

  static int start(sqlite3_vtab_cursor* opened, int chosen, const char* /*description*/, int /*count*/,
                   sqlite3_value** operands) {
    Cursor& cursor = *static_cast<Cursor*>(opened);
    Module& module = cursor.module;
    return module.attempt([&] {
      module.end_pass(cursor);
      cursor.conditions = module.plans[chosen].conditions(operands);
      if (!cursor.conditions) return;
      std::unique_ptr<Rows> rows = module.table.read(*cursor.conditions);
      if (!rows->next()) return;
      cursor.rows = std::move(rows);
      module.owner.reading_.push_back(&cursor);
    });
  }

  static int next(sqlite3_vtab_cursor* opened) {
    Cursor& cursor = *static_cast<Cursor*>(opened);
    return cursor.module.attempt([&] {
      if (cursor.rows && !cursor.rows->next()) cursor.module.end_pass(cursor);
    });
  }

  static int is_over(sqlite3_vtab_cursor* opened) { return static_cast<Cursor*>(opened)->rows ? 0 : 1; }

  static int column(sqlite3_vtab_cursor* opened, sqlite3_context* context, int number) {
    Cursor& cursor = *static_cast<Cursor*>(opened);
    return cursor.module.attempt([&] {
      if (!cursor.rows) return;
      if (std::cmp_less(number, cursor.conditions->bounds.size()))
        return give_value(context, cursor.rows->value(number), cursor.text);
      const RowKey key = cursor.rows->key();
      sqlite3_result_blob(context, key.data(), sizeof key, SQLITE_TRANSIENT);
    });
  }
};

VirtualTables::VirtualTables(Tables tables, std::exception_ptr& failure)
    : tables_(std::move(tables)), failure_(failure) {
  for (const auto& table : tables_) modules_.push_back(std::make_unique<Module>(Module{{}, *this, *table}));
}

VirtualTables::~VirtualTables() = default;

void VirtualTables::add_to(sqlite3* database) {
  static constexpr sqlite3_module kMethods{.xConnect = Module::connect,
                                           .xBestIndex = Module::plan,
                                           .xDisconnect = Module::disconnect,
                                           .xOpen = Module::open,
                                           .xClose = Module::close,
                                           .xFilter = Module::start,
                                           .xNext = Module::next,
                                           .xEof = Module::is_over,
                                           .xColumn = Module::column};
  for (const auto& module : modules_) {
    const std::string name(module->table.shape().name);
    if (sqlite3_create_module(database, name.c_str(), &kMethods, module.get()) != SQLITE_OK)
      throw std::bad_alloc();
  }
}

std::optional<VirtualTables::Progress> VirtualTables::progress() const {
  if (reading_.empty()) return std::nullopt;
  return Progress{reading_.front()->module.table.shape().name, reading_.front()->rows->progress()};
}

}  // namespace rankscope::sql
