#include "client/lib/names.h"

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <utility>

namespace rankscope::client {
namespace {

constexpr std::string_view kEllipsis = "…";

using Utf8 = boost::locale::utf::utf_traits<char>;

/// Of the character that starts at `text[at]`.
std::size_t character_width(std::string_view text, std::size_t at) {
  text.remove_prefix(at);
  auto next = text.begin();
  const char32_t code = Utf8::decode(next, text.end());
  if (code >= 0x300 && code < 0x370) return 0;  // Combining accents.
  if (code > 0xffff) return 2;                  // Mostly emoji.
  constexpr std::array<std::pair<char32_t, char32_t>, 5> kEastAsian{
      {{0x1100, 0x115f}, {0x2e80, 0xa4cf}, {0xac00, 0xd7a3}, {0xf900, 0xfaff}, {0xff00, 0xff60}}};
  const auto holds = [&](auto range) { return range.first <= code && code <= range.second; };
  return std::ranges::any_of(kEastAsian, holds) ? 2 : 1;
}

/// Replaces what stands between outermost brackets, unless that is short. Unpaired brackets stay.
std::string fold_brackets(std::string_view name, char open, char close) {
  constexpr std::size_t kShort = 3;
  std::string folded;
  std::size_t depth = 0;
  std::size_t inside = 0;
  for (const char c : name) {
    if (c == close && depth > 0 && --depth == 0 && folded.size() > inside + kShort && inside > 1) {
      folded.replace(inside, std::string::npos, kEllipsis);
    }
    folded += c;
    if (c == open && depth++ == 0) inside = folded.size();
  }
  return folded;
}

std::string cut_middle(std::string_view text, std::size_t width) {
  if (width == 0) return "";
  constexpr std::size_t kTooShortForTwoEnds = 24;
  const std::size_t tail_width = width <= kTooShortForTwoEnds ? 0 : width * 2 / 5;
  std::size_t room = width - 1;
  std::size_t head = 0;
  for (; head < text.size(); ++head) {
    if (Utf8::is_trail(text[head])) continue;
    if (room < tail_width + character_width(text, head)) break;
    room -= character_width(text, head);
  }
  std::size_t tail = text.size();
  for (std::size_t at = tail; tail_width > 0 && at-- > head;) {
    if (Utf8::is_trail(text[at])) continue;
    if (room < character_width(text, at)) break;
    room -= character_width(text, at);
    tail = at;
  }
  return std::string(text.substr(0, head)).append(kEllipsis).append(text.substr(tail));
}

}  // namespace

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!Utf8::is_trail(text[at])) width += character_width(text, at);
  }
  return width;
}

std::string shorten(std::string_view name, std::size_t width) {
  std::string text(name);
  if (display_width(text) > width) text = fold_brackets(text, '<', '>');
  if (display_width(text) > width) text = fold_brackets(text, '(', ')');
  if (display_width(text) > width) text = fold_brackets(text, '[', ']');
  for (const std::string_view folded : {" […]", "(…)", "<…>"}) {
    if (display_width(text) > width && text.ends_with(folded)) text.resize(text.size() - folded.size());
  }
  return display_width(text) > width ? cut_middle(text, width) : text;
}

}  // namespace rankscope::client
