#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "server/formats/input/input_stream.h"

namespace rankscope::paje {

/// A short line without a quote, a comment or a zero byte, as nearly all are. Its tokens are read off masks,
/// in which bit i stands for byte i.
class PlainLine {
 public:
  static constexpr std::size_t kMostBytes = 64;

  /// Returns the length of the line at `text` with its end, or 0 if it is not plain. Reads `kMostBytes`
  /// bytes.
  std::size_t scan(const char* text);

  bool has(std::size_t index) const { return starts_from(index) != 0; }
  std::string_view operator[](std::size_t index) const {
    const std::uint64_t starts = starts_from(index);
    if (starts == 0) return {};
    const unsigned start = __builtin_ctzll(starts);
    return {text_ + start, static_cast<unsigned>(__builtin_ctzll(blanks_ >> start))};
  }
  /// Those of the tokens from `first` to `last` that it has, with the blanks after each.
  std::string_view stretch(std::size_t first, std::size_t last) const {
    return {text_ + static_cast<unsigned>(__builtin_ctzll(starts_from(first) | end_)),
            text_ + static_cast<unsigned>(__builtin_ctzll(starts_from(last + 1) | end_))};
  }

 private:
  std::uint64_t starts_from(std::size_t index) const {
    if (index >= kMostBytes) return 0;
    std::uint64_t starts = starts_;
    for (; index >= 4; index -= 4) starts = rest_of(rest_of(rest_of(rest_of(starts))));
    if (index >= 2) starts = rest_of(rest_of(starts));
    return index % 2 == 1 ? rest_of(starts) : starts;
  }
  static std::uint64_t rest_of(std::uint64_t bits) { return bits & (bits - 1); }

  const char* text_ = nullptr;
  std::uint64_t starts_ = 0;
  std::uint64_t blanks_ = 0;
  std::uint64_t end_ = 0;
};

/// Splits a Paje file into lines and tokens. Views hold until the next line is read.
class LineReader {
 public:
  static constexpr std::size_t kMostLineBytes = 1 << 20;
  static constexpr std::size_t kMostTokens = 256;  ///< Further tokens of a line are ignored.

  explicit LineReader(InputStream& input);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  /// Moves to the next line, which may be blank. False at the end of the file.
  bool next();
  /// Moves to the next line, of a known length, without reading it. Only `place` then tells of it.
  void pass(std::size_t length) {
    begin_ = std::exchange(end_, end_ + length);
    ++number_;
  }
  /// Passes all lines that begin before `offset`, and loses count of them.
  void skip_to(std::uint64_t offset);
  /// Where the next line begins.
  std::uint64_t end() const { return end_; }
  /// The input's window from there on, with any plain line that begins it.
  std::string_view window() {
    input_.skip(end_ - input_.offset());
    end_ = input_.offset();
    return input_.window(PlainLine::kMostBytes);
  }
  bool has_plain_ends() const { return line_end_ == '\n'; }

  bool has(std::size_t index) const { return is_plain_ ? plain_.has(index) : index < size_; }
  /// Without quotes. Empty for a token that the line lacks.
  std::string_view operator[](std::size_t index) const {
    if (is_plain_) return plain_[index];
    return index < size_ ? tokens_[index] : std::string_view();
  }
  /// Empty, or why the line could not be split: "is too long". It then has no tokens.
  std::string_view fault() const { return is_plain_ ? std::string_view() : fault_; }
  /// "line 12, byte 812 of a.paje".
  std::string place() const;
  /// Null if the line is not plain.
  const PlainLine* plain() const { return is_plain_ ? &plain_ : nullptr; }

 private:
  void split_any_line();
  void split(std::string_view line);
  void pass_rest_of_line();

  InputStream& input_;
  char line_end_ = '\n';
  std::uint64_t number_ = 0;
  std::uint64_t begin_ = 0;
  std::uint64_t end_;  ///< The input may not have come so far yet.
  bool is_plain_ = false;
  PlainLine plain_;

  // Of a line that is not plain.
  std::size_t size_ = 0;
  std::string_view fault_;
  std::array<std::string_view, kMostTokens> tokens_;
};

}  // namespace rankscope::paje
