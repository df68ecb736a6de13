#include "server/sql/mistakes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace rankscope::sql {
namespace {

bool is_of_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Where `word` first stands by itself, in either case.
std::optional<std::size_t> find_word(std::string_view text, std::string_view word) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  for (std::size_t at = 0; at + word.size() <= text.size(); ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_of_word(text[at - 1])) && (end == text.size() || !is_of_word(text[end])) &&
        std::ranges::equal(text.substr(at, word.size()), word, {}, lower, lower))
      return at;
  }
  return std::nullopt;
}

std::string place_of(std::string_view statement, std::size_t offset) {
  const std::string_view before = statement.substr(0, offset);
  const auto begins_character = [](char c) { return (c & 0xc0) != 0x80; };
  return fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1,
                     std::ranges::count_if(before.substr(before.rfind('\n') + 1), begins_character) + 1);
}

std::string list_tables(const std::vector<NamedColumns>& schema) {
  std::vector<std::string_view> names;
  names.reserve(schema.size());
  for (const NamedColumns& table : schema) names.push_back(table.table);
  return fmt::format("; the tables are {}", fmt::join(names, ", "));
}

std::string list_columns(std::string_view statement, const std::vector<NamedColumns>& schema) {
  std::string lists;
  for (const auto& [table, columns] : schema) {
    if (find_word(statement, table)) lists += fmt::format("; {} has {}", table, fmt::join(columns, ", "));
  }
  return lists.empty() ? list_tables(schema) : lists;
}

}  // namespace

std::string explain_mistake(std::string_view complaint, std::string_view statement,
                            std::optional<std::size_t> offset, const std::vector<NamedColumns>& schema) {
  constexpr std::string_view kNoTable = "no such table: ";
  std::string help;
  if (complaint.starts_with(kNoTable)) {
    const std::string_view name = complaint.substr(kNoTable.size());
    if (!offset) offset = find_word(statement, name);
    help = name == "parts" ? "; it holds the rows of --each-process" : list_tables(schema);
  } else if (complaint.starts_with("no such column") || complaint.starts_with("cannot join using column")) {
    if (offset && statement.substr(*offset).starts_with('"')) help = "; text goes in single quotes";
    help += list_columns(statement, schema);
  } else if (complaint.starts_with("ambiguous column name")) {
    help = "; put its table and a dot before it";
  } else if (complaint == "incomplete input") {
    offset = statement.find_last_not_of(" \t\r\n") + 1;
  }
  return fmt::format("{}{}{}", complaint, offset ? fmt::format(" ({})", place_of(statement, *offset)) : "",
                     help);
}

}  // namespace rankscope::sql
