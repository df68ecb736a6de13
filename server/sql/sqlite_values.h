#pragma once

#include <sqlite3.h>

#include <new>
#include <string_view>

namespace rankscope::sql {

/// Requires that it is not null. The text holds as long as the value stays as it is.
inline std::string_view text_of(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  if (text == nullptr) throw std::bad_alloc();
  return {text, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

}  // namespace rankscope::sql
