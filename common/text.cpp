#include "common/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/ascii.h"

namespace rankscope {
namespace {

/// The length of the UTF-8 character that `text` starts with, or 0 if it is malformed.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  const int least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const int most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < least || byte(1) > most) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return length;
}

/// The C0 or C1 control character at `place` of valid UTF-8, which then moves to its last byte; or -1.
int take_control(std::string_view text, std::size_t& place) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(place) < 0x20 || byte(place) == 0x7f) return byte(place);
  return byte(place) == 0xc2 && byte(place + 1) < 0xa0 ? byte(++place) : -1;
}

/// Removes the digits that `text` starts with, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  std::string_view digits = take_digits(text);
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; })) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const std::size_t length = character_length(bytes);
    if (length == 0) {
      const auto latin1 = static_cast<unsigned char>(bytes[0]);
      text += static_cast<char>(0xc0 | latin1 >> 6);
      text += static_cast<char>(0x80 | (latin1 & 0x3f));
    }
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

void append_json_string(std::string& json, std::string_view text) {
  json += '"';
  const std::string valid = to_utf8(text);
  for (std::size_t i = 0; i < valid.size(); ++i) {
    if (valid[i] == '"' || valid[i] == '\\') json += '\\';
    if (const int control = take_control(valid, i); control >= 0) {
      json += fmt::format("\\u{:04x}", control);
    } else {
      json += valid[i];
    }
  }
  json += '"';
}

std::string printable_json(std::string_view json) {
  const std::string valid = to_utf8(json);
  std::string safe;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const int control = take_control(valid, i);
    if (control >= ' ') {  // These can only be in a string, and the lower ones only between tokens.
      safe += fmt::format("\\u{:04x}", control);
    } else {
      safe += control < 0 ? valid[i] : ' ';
    }
  }
  return safe;
}

std::string printable(std::string_view text) {
  const std::string valid = to_utf8(text);
  std::string safe;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    if (const int control = take_control(valid, i); control >= 0) {
      safe += fmt::format("\\x{:02x}", control);
    } else {
      safe += valid[i];
    }
  }
  return safe;
}

bool natural_less(std::string_view left, std::string_view right) {
  std::string_view a = left;
  std::string_view b = right;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const auto x = take_number(a);
      const auto y = take_number(b);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (a[0] != b[0]) {
      return static_cast<unsigned char>(a[0]) < static_cast<unsigned char>(b[0]);
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? left < right : a.empty();
}

std::string readable_bytes(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto value = static_cast<double>(bytes) / 1000;
  const char* prefix = "kMGTPE";
  for (; value >= 999.5; ++prefix) value /= 1000;
  return fmt::format("{:.{}f} {}B", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, *prefix);
}

}  // namespace rankscope
