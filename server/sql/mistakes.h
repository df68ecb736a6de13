#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope::sql {

struct NamedColumns {
  std::string table;
  std::vector<std::string> columns;
};

/// SQLite's `complaint` about a statement, with its place and, if it misses a name, the names that exist.
/// `offset` is the byte that SQLite points at.
std::string explain_mistake(std::string_view complaint, std::string_view statement,
                            std::optional<std::size_t> offset, const std::vector<NamedColumns>& schema);

}  // namespace rankscope::sql
