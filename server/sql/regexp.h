#pragma once

#include <memory>
#include <string_view>

#include "server/query/pattern.h"

struct sqlite3;

namespace rankscope::sql {

/// What `text REGEXP expression` means: RE2's syntax, anywhere in the text. Throws if it is malformed.
std::unique_ptr<Matcher> regexp_matcher(std::string_view expression);

/// SQLite has the operator, but leaves its function to the program.
void define_regexp(sqlite3* database);

}  // namespace rankscope::sql
