#include "server/formats/paje/lines.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/formats/input/byte_block.h"

namespace rankscope::paje {
namespace {

bool is_blank(char c) { return static_cast<unsigned char>(c) <= ' '; }

}  // namespace

std::size_t PlainLine::scan(const char* text) {
  std::uint64_t ends = 0;
  std::uint64_t blanks = 0;
  std::uint64_t stops = 0;
  const auto scan_block = [&](std::size_t at) {
    const ByteBlock block(text + at);
    ends |= std::uint64_t{block.equal('\n')} << at;
    blanks |= std::uint64_t{block.at_most(' ')} << at;
    stops |= std::uint64_t{block.equal('"') | block.equal('#') | block.equal('\0')} << at;
  };
  scan_block(0);
  scan_block(ByteBlock::kSize);
  if (ends == 0) {
    scan_block(2 * ByteBlock::kSize);
    scan_block(3 * ByteBlock::kSize);
  }
  const std::uint64_t inside = ~ends & (ends - 1);
  if (ends == 0 || (stops & inside) != 0) return 0;
  text_ = text;
  blanks_ = blanks;
  end_ = inside + 1;
  starts_ = ~blanks & ~(~blanks << 1) & inside;
  return static_cast<unsigned>(__builtin_ctzll(ends)) + 1;
}

LineReader::LineReader(InputStream& input) : input_(input), end_(input.offset()) {
  const std::string_view head = input.peek(4096);
  if (head.find('\n') == std::string_view::npos && std::ranges::count(head, '\r') > 1) line_end_ = '\r';
}

bool LineReader::next() {
  static_assert(PlainLine::kMostBytes <= ByteStream::kPadding);
  const std::string_view text = window();
  const std::size_t length = has_plain_ends() ? plain_.scan(text.data()) : 0;
  is_plain_ = length > 0;
  pass(length);
  if (!is_plain_) {
    split_any_line();
    end_ = input_.offset();
  }
  return !text.empty();
}

void LineReader::skip_to(std::uint64_t offset) {
  if (end_ >= offset) return;
  input_.skip(offset - 1 - input_.offset());
  pass_rest_of_line();
  end_ = input_.offset();
}

[[gnu::noinline]] void LineReader::split_any_line() {
  size_ = 0;
  fault_ = {};
  std::string_view rest = input_.window(1);
  if (rest.find(line_end_) == std::string_view::npos) rest = input_.window(kMostLineBytes + 1);
  const std::string_view line = rest.substr(0, rest.find(line_end_));
  if (line.size() > kMostLineBytes) {
    fault_ = "is longer than 1 MiB";
    return pass_rest_of_line();
  }
  input_.consume(std::min(line.size() + 1, rest.size()));
  if (line.find('\0') == std::string_view::npos) {
    split(line);
  } else {
    fault_ = "holds zero bytes";
  }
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

std::string LineReader::place() const { return fmt::format("line {}, {}", number_, input_.place(begin_)); }

}  // namespace rankscope::paje
