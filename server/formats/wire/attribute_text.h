#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>

/// Pieces of the JSON of attributes. These formats write a recurring text once, so it is escaped once too: a
/// JsonWriter would take a quarter of the import to do so for every event.
namespace rankscope::wire {

/// A few bytes can name a long text again and again, so writing stops beyond this. The sink drops so much.
inline constexpr std::size_t kMostAttributeBytes = 16 << 20;

struct RecurringText {
  explicit RecurringText(std::string_view its_text);

  std::string text;
  std::string quoted;
};

void append_quoted(std::string& json, std::string_view text);
void append_real(std::string& json, double number);

void append_integer(std::string& json, std::integral auto number) {
  std::array<char, 20> digits;
  json.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr - digits.data());
}

}  // namespace rankscope::wire
