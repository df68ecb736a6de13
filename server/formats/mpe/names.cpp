#include "server/formats/mpe/names.h"

#include <cctype>
#include <sstream>
#include <unordered_map>

#include "common/ascii.h"

namespace rankscope::mpe {
namespace {

/// In lower case and without white space.
std::string folded(std::string_view text) {
  std::string letters = lower_case(text);
  std::erase_if(letters, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return letters;
}

std::unordered_map<std::string, std::uint32_t> parse_x11_colors() {
  std::istringstream table(
#include "x11_colors.inc"
  );
  std::unordered_map<std::string, std::uint32_t> colors;
  for (std::string line; std::getline(table, line);) {
    std::istringstream fields(line);
    std::uint32_t red = 0;
    std::uint32_t green = 0;
    std::uint32_t blue = 0;
    std::string name;
    if (std::getline(fields >> red >> green >> blue, name))
      colors[folded(name)] = red << 16 | green << 8 | blue;
  }
  return colors;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string_view field_text(std::string_view field) { return trimmed(field.substr(0, field.find('\0'))); }

bool contains_word(std::string_view text, std::string_view word) { return contains(folded(text), word); }

std::optional<std::uint32_t> named_color(std::string_view name) {
  static const auto colors = parse_x11_colors();
  const auto found = colors.find(folded(name.substr(0, name.find(':'))));
  if (found == colors.end()) return std::nullopt;
  return found->second;
}

}  // namespace rankscope::mpe
