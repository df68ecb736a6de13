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

LineReader::LineReader(InputStream& input) : input_(input) {
  const std::string_view head = input.peek(4096);
  if (head.find('\n') == std::string_view::npos && std::ranges::count(head, '\r') > 1) line_end_ = '\r';
}

[[gnu::noinline, gnu::flatten]] bool LineReader::next_batch() {
  static_assert(PlainLine::kMostBytes <= ByteStream::kPadding);
  number_ += std::max<std::size_t>(batch().size(), 1);
  offset_ = input_.offset();
  // The zeros after the window end the batch.
  const char* const first = input_.window(PlainLine::kMostBytes).data();
  const char* text = first;
  PlainLine* line = batch_.data();
  for (const PlainLine* const last = line + (line_end_ == '\n' ? kMostInBatch : 0); line != last; ++line) {
    const std::size_t length = line->scan(text);
    if (length == 0) break;
    text += length;
  }
  input_.consume(text - first);
  batch_end_ = line;
  plain_ = text != first ? batch_.data() : nullptr;
  return plain_ != nullptr || split_any_line();
}

[[gnu::noinline]] bool LineReader::split_any_line() {
  size_ = 0;
  fault_ = {};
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

std::string LineReader::place() const {
  const PlainLine& line = plain_ != nullptr ? *plain_ : batch_[0];
  return fmt::format("line {}, {}", number_ + (&line - batch_.data()),
                     input_.place(offset_ + (line.text() - batch_[0].text())));
}

}  // namespace rankscope::paje
