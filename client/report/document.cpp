#include "client/report/document.h"

#include <algorithm>

#include "client/lib/names.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

constexpr std::size_t kWidestName = 72;
constexpr std::size_t kWidestProse = 700;

/// Combining accents have no width, so the bytes are bounded too.
std::string bounded(std::string_view text, std::size_t width) {
  constexpr std::size_t kMostBytesInCharacter = 4;
  std::string shown = shorten(printable(text), width);
  std::size_t end = kMostBytesInCharacter * width;
  if (shown.size() <= end) return shown;
  while ((static_cast<unsigned char>(shown[end]) & 0xc0) == 0x80) --end;
  return shown.substr(0, end) + "…";
}

}  // namespace

Text plain_text(std::string_view text) { return {{bounded(text, kWidestProse)}}; }

Text name_text(std::string_view name) { return {{bounded(name, kWidestName), true}}; }

Text prose(std::string_view sentence) {
  // With an odd number, or with more than the server's sentences have, names hold some too.
  constexpr std::ptrdiff_t kMostBackticks = 16;
  const std::ptrdiff_t backticks = std::ranges::count(sentence, '`');
  if (backticks % 2 == 1 || backticks > kMostBackticks) return plain_text(sentence);
  Text text;
  for (bool is_name = false; !sentence.empty(); is_name = !is_name) {
    const std::string_view piece = sentence.substr(0, sentence.find('`'));
    if (!piece.empty()) text.push_back((is_name ? name_text(piece) : plain_text(piece)).front());
    sentence.remove_prefix(std::min(piece.size() + 1, sentence.size()));
  }
  return text;
}

}  // namespace rankscope::client
