#include "server/formats/paje/types.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "server/formats/input/numbers.h"

namespace rankscope::paje {

Value& Type::define_value(std::string_view alias, std::string_view value_name) {
  if (!values) values = std::make_unique<NameSpace<Value>>();
  return values->add(alias, value_name);
}

Value& Type::undefined_value(std::string_view identifier) {
  // Beyond this they are free text, which is not worth keeping.
  constexpr std::size_t kMostKept = 4096;
  if (!values || values->all().size() < kMostKept) return define_value({}, identifier);
  return passing_value_ = {.name = std::string(identifier)};
}

std::optional<std::uint32_t> parse_color(std::string_view text) {
  std::uint32_t color = 0;
  if (text.starts_with('#')) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  if (text.size() == 6 && std::from_chars(text.data(), end, color, 16).ptr == end) return color;

  color = 0;
  constexpr std::string_view kSeparators = " \t,";
  for (int channel = 0; channel < 3; ++channel) {
    text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
    const std::string_view word = text.substr(0, text.find_first_of(kSeparators));
    const auto part = parse_finite(word);
    if (!part || *part < 0 || *part > 1) return std::nullopt;
    color = color << 8 | static_cast<std::uint32_t>(std::lround(*part * 255));
    text.remove_prefix(word.size());
  }
  return color;
}

}  // namespace rankscope::paje
