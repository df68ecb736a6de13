#include "common/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <iterator>

#include "common/ascii.h"

namespace rankscope {
namespace {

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

bool is_printable_ascii(std::string_view text) {
  const auto is_other = [](char c) { return static_cast<unsigned char>(c - ' ') > '~' - ' '; };
  constexpr std::size_t kBlock = 16;  // A loop of fixed length becomes vector instructions.
  if (text.size() < kBlock) return std::ranges::none_of(text, is_other);
  unsigned char others = 0;
  for (std::size_t at = 0; at < text.size(); at += kBlock) {
    const char* block = text.data() + std::min(at, text.size() - kBlock);
    for (std::size_t i = 0; i < kBlock; ++i) others |= is_other(block[i]) ? 1 : 0;
  }
  return others == 0;
}

std::string to_utf8(std::string_view bytes) {
  if (is_printable_ascii(bytes)) return std::string(bytes);
  namespace utf = boost::locale::utf;
  std::string text;
  for (auto next = bytes.begin(); next != bytes.end();) {
    const auto first = next;
    utf::code_point code = utf::utf_traits<char>::decode(next, bytes.end());
    if (code == utf::illegal || code == utf::incomplete) {
      code = static_cast<unsigned char>(*first);
      next = first + 1;
    }
    utf::utf_traits<char>::encode(code, std::back_inserter(text));
  }
  return text;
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
