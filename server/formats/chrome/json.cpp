#include "server/formats/chrome/json.h"

#include <algorithm>
#include <cctype>
#include <charconv>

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

std::uint32_t code_unit_of(std::string_view escape) {
  std::uint32_t unit = 0;
  std::from_chars(escape.data() + 2, escape.data() + kUnicodeEscapeBytes, unit, 16);
  return unit;
}

/// Takes one "\uXXXX", or a surrogate pair of them, from `text`.
std::uint32_t take_code_point(std::string_view& text) {
  const std::uint32_t first = code_unit_of(text);
  text.remove_prefix(kUnicodeEscapeBytes);
  if (first < 0xd800 || first > 0xdfff) return first;
  const std::uint32_t second = text.starts_with("\\u") ? code_unit_of(text) : 0;
  if (first > 0xdbff || second < 0xdc00 || second > 0xdfff) return 0xfffd;
  text.remove_prefix(kUnicodeEscapeBytes);
  return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

void append_utf8(std::uint32_t code, std::string& to) {
  constexpr std::uint32_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  to += static_cast<char>(kLeads[following] | code >> 6 * following);
  while (following-- > 0) to += static_cast<char>(0x80 | (code >> 6 * following & 0x3f));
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
      append_utf8(take_code_point(content), to);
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
