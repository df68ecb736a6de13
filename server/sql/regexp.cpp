#include "server/sql/regexp.h"

#include <sqlite3.h>

#include "common/error.h"
#include "proto/scope.pb.h"
#include "server/sql/sqlite_values.h"

namespace rankscope::sql {
namespace {

void call_regexp(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL || sqlite3_value_type(arguments[1]) == SQLITE_NULL)
    return;
  try {
    const auto* kept = static_cast<const Matcher*>(sqlite3_get_auxdata(context, 0));
    std::unique_ptr<Matcher> made = kept == nullptr ? regexp_matcher(text_of(arguments[0])) : nullptr;
    sqlite3_result_int(context, (made ? *made : *kept)(text_of(arguments[1])) ? 1 : 0);
    if (made)
      sqlite3_set_auxdata(context, 0, made.release(), [](void* old) { delete static_cast<Matcher*>(old); });
  } catch (const std::exception& error) {
    sqlite3_result_error(context, error.what(), -1);
  }
}

}  // namespace

std::unique_ptr<Matcher> regexp_matcher(std::string_view expression) {
  pb::Pattern pattern;
  pattern.set_syntax(pb::Pattern::REGEX);
  pattern.set_text(std::string(expression));
  return std::make_unique<Matcher>(pattern);
}

void define_regexp(sqlite3* database) {
  if (sqlite3_create_function(database, "regexp", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, call_regexp,
                              nullptr, nullptr) != SQLITE_OK)
    throw std::bad_alloc();
}

}  // namespace rankscope::sql
