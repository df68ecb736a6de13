#include "server/formats/chrome/json.h"

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <charconv>
#include <iterator>

#include "server/formats/input/numbers.h"

namespace rankscope::chrome {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapeMeanings = "\"\\/\b\f\n\r\t";
constexpr std::size_t kUnicodeEscapeBytes = 6;

const char* after_digits(const char* at) {
  while (is_digit(*at)) ++at;
  return at;
}

std::uint16_t code_unit_of(std::string_view escape) {
  std::uint16_t unit = 0;
  std::from_chars(escape.data() + 2, escape.data() + kUnicodeEscapeBytes, unit, 16);
  return unit;
}

/// Takes one "\uXXXX", or a surrogate pair of them, from `text`. Half a pair becomes U+FFFD.
void take_unicode_escape(std::string_view& text, std::string& to) {
  namespace utf = boost::locale::utf;
  std::array<std::uint16_t, 2> units{code_unit_of(text)};
  text.remove_prefix(kUnicodeEscapeBytes);
  if (text.starts_with("\\u")) units[1] = code_unit_of(text);
  auto next = units.begin();
  const utf::code_point code = utf::utf_traits<std::uint16_t>::decode(next, units.end());
  if (code != utf::illegal && next == units.end()) text.remove_prefix(kUnicodeEscapeBytes);
  utf::utf_traits<char>::encode(code == utf::illegal ? 0xfffd : code, std::back_inserter(to));
}

}  // namespace

std::string Json::string() const {
  std::string content;
  unescape(scalar(), content);
  return content;
}

Json Json::operator[](std::string_view key) const {
  Json found;
  for_each_member(*this, [&](std::string_view name, Json value) {
    if (name == key) found = value;
  });
  return found;
}

void unescape(std::string_view content, std::string& to, bool windows_path) {
  for (std::size_t plain = 0; (plain = content.find('\\')) != std::string_view::npos;) {
    to += content.substr(0, plain);
    content.remove_prefix(plain);
    const char letter = content[1];
    if (letter == 'u') {
      take_unicode_escape(content, to);
    } else if (windows_path && letter >= 'a') {
      to += {'\\', letter};
      content.remove_prefix(2);
    } else {
      to += kEscapeMeanings[kEscapeLetters.find(letter)];
      content.remove_prefix(2);
    }
  }
  to += content;
}

const char* JsonScanner::value(const char* at, int depth) {
  switch (*at) {
    case '"':
      return string(at);
    case '{':
      return depth < kMostJsonDepth ? object(
                                          at, [](std::string_view, Json) {}, depth)
                                    : fault_at(at);
    case '[':
      return depth < kMostJsonDepth ? array(at, depth) : fault_at(at);
    case 't':
      return word(at, "true");
    case 'f':
      return word(at, "false");
    case 'n':
      return word(at, "null");
    default:
      return number(at);
  }
}

const char* JsonScanner::escape(const char* at) {
  if (*at != '\\') return fault_at(at);
  if (kEscapeLetters.find(at[1]) != std::string_view::npos) return at + 2;
  const auto is_hex = [](unsigned char c) { return std::isxdigit(c) != 0; };
  const char* const end = at + kUnicodeEscapeBytes;
  return at[1] == 'u' && std::all_of(at + 2, end, is_hex) ? end : fault_at(at);
}

const char* JsonScanner::array(const char* at, int depth) {
  at = after_space(at + 1);
  if (*at == ']') return at + 1;
  while ((at = value(at, depth + 1)) != nullptr) {
    at = after_space(at);
    if (*at != ',') return *at == ']' ? at + 1 : fault_at(at);
    at = after_space(at + 1);
  }
  return nullptr;
}

const char* JsonScanner::number(const char* at) {
  if (*at == '-') ++at;
  if (!is_digit(*at)) return fault_at(at);
  at = *at == '0' ? at + 1 : after_digits(at + 1);
  if (*at == '.') {
    if (!is_digit(*++at)) return fault_at(at);
    at = after_digits(at + 1);
  }
  if (*at != 'e' && *at != 'E') return at;
  at += at[1] == '+' || at[1] == '-' ? 2 : 1;
  return is_digit(*at) ? after_digits(at) : fault_at(at);
}

const char* JsonScanner::word(const char* at, std::string_view expected) {
  return std::string_view(at, expected.size()) == expected ? at + expected.size() : fault_at(at);
}

}  // namespace rankscope::chrome
