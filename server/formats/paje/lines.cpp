#include "server/formats/paje/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "server/formats/input/byte_block.h"

namespace rankscope::paje {
namespace {

constexpr std::size_t kShortLine = 64;
static_assert(kShortLine <= ByteStream::kPadding);

bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }

}  // namespace

LineReader::LineReader(InputStream& input) : input_(input) {
  const std::string_view head = input.peek(4096);
  if (head.find('\n') == std::string_view::npos && std::ranges::count(head, '\r') > 1) line_end_ = '\r';
}

[[gnu::flatten]] bool LineReader::next() {
  ++number_;
  offset_ = input_.offset();
  fault_ = {};
  return split_short_line() || split_any_line();
}

/// Nearly all lines are short and have no quote or comment, so their tokens can be read off a mask of blanks.
bool LineReader::split_short_line() {
  const char* const line = input_.window(kShortLine).data();
  std::uint64_t blanks = 0;
  std::uint64_t stops = 0;
  for (std::size_t i = 0; i < kShortLine && stops == 0; i += ByteBlock::kSize) {
    const ByteBlock block(line + i);
    blanks |= std::uint64_t{block.at_most(' ')} << i;
    stops = std::uint64_t{block.equal('\n') | block.equal('"') | block.equal('#') | block.equal('\0')} << i;
  }
  const int length = std::countr_zero(stops);
  if (stops == 0 || line[length] != line_end_) return false;

  const std::uint64_t text = ~blanks & ((std::uint64_t{1} << length) - 1);
  std::uint64_t ends = ~text & (text << 1);
  std::size_t count = 0;
  for (std::uint64_t starts = text & ~(text << 1); starts != 0; starts &= starts - 1, ends &= ends - 1) {
    const int start = __builtin_ctzll(starts);
    tokens_[count++] = {line + start, static_cast<std::size_t>(__builtin_ctzll(ends) - start)};
  }
  size_ = count;
  input_.consume(length + 1);
  return true;
}

[[gnu::noinline]] bool LineReader::split_any_line() {
  size_ = 0;
  std::string_view rest = input_.window(1);
  if (rest.empty()) return false;
  if (rest.find(line_end_) == std::string_view::npos) rest = input_.window(kMostLineBytes + 1);
  const std::string_view line = rest.substr(0, rest.find(line_end_));
  if (line.size() > kMostLineBytes) {
    fault_ = "is longer than 1 MiB";
    pass_rest_of_line();
    return true;
  }
  input_.consume(std::min(line.size() + 1, rest.size()));
  if (line.find('\0') == std::string_view::npos) {
    split(line);
  } else {
    fault_ = "holds zero bytes";
  }
  return true;
}

void LineReader::split(std::string_view line) {
  const char* const end = line.data() + line.size();
  for (const char* at = line.data(); size_ < kMostTokens;) {
    at = std::find_if_not(at, end, is_blank);
    if (at == end || *at == '#') return;
    if (*at != '"') {
      const char* const start = at;
      at = std::find_if(at, end, [](char c) { return is_blank(c) || c == '#'; });
      tokens_[size_++] = {start, at};
    } else if (const char* const closing = std::find(at + 1, end, '"'); closing != end) {
      tokens_[size_++] = {at + 1, closing};
      at = closing + 1;
    } else {
      size_ = 0;
      fault_ = "lacks a closing quote";
      return;
    }
  }
}

void LineReader::pass_rest_of_line() {
  for (auto rest = input_.window(1); !rest.empty(); rest = input_.window(1)) {
    const std::size_t end = rest.find(line_end_);
    if (end != std::string_view::npos) return input_.consume(end + 1);
    input_.consume(rest.size());
  }
}

std::string LineReader::place() const { return fmt::format("line {}, {}", number_, input_.place(offset_)); }

}  // namespace rankscope::paje
