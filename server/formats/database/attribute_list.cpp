#include "server/formats/database/attribute_list.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace rankscope::database {

void AttributeList::append_text(std::string_view text) {
  // Nearly all text needs no escapes, and the writer would cost more than reading its row.
  unsigned is_special = 0;
  for (const unsigned char c : text)
    is_special |= static_cast<unsigned>(c < ' ') | static_cast<unsigned>(c > '~') |
                  static_cast<unsigned>(c == '"') | static_cast<unsigned>(c == '\\');
  if (is_special != 0) {
    json_ += escaper_.text(text).take();
    return;
  }
  json_ += '"';
  json_ += text;
  json_ += '"';
}

void AttributeList::append_number(std::int64_t number) {
  std::array<char, 20> digits;
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  json_.append(digits.data(), end - digits.data());
}

void AttributeList::begin_member(std::string_view name) {
  json_ += json_.empty() ? '{' : ',';
  append_text(name);
  json_ += ':';
}

void AttributeList::add(std::string_view name, std::string_view text) {
  begin_member(name);
  append_text(text);
}

void AttributeList::add(std::string_view name, std::int64_t number) {
  begin_member(name);
  append_number(number);
}

void AttributeList::add_real(std::string_view name, double number) {
  begin_member(name);
  json_ += escaper_.number(number).take();
}

void AttributeList::add_columns(const Columns& columns, const Row& row, int first) {
  for (int column = first; column < std::ssize(columns); ++column) {
    const sqlite::Type type = row.type(column);
    if (type == sqlite::Type::text) add(columns[column], row.text(column));
    if (type == sqlite::Type::real) add_real(columns[column], row.real(column));
    if (type != sqlite::Type::integer) continue;
    json_.append(json_.empty() ? "{\"" : ",\"", 2).append(columns[column]).append("\":", 2);
    append_number(row.integer_or_zero(column));
  }
}

}  // namespace rankscope::database
