#pragma once

#include <string>
#include <string_view>

namespace rankscope::client {

/// Safe as the text of an element or an attribute, in XML and HTML.
inline std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += is_special ? "&#" + std::to_string(c) + ";" : std::string(1, c);
  }
  return escaped;
}

}  // namespace rankscope::client
