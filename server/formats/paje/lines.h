#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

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

  const char* text() const { return text_; }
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
  static constexpr std::size_t kMostInBatch = 128;

  explicit LineReader(InputStream& input);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;

  /// Moves to the next line, which may be blank. False at the end of the file.
  bool next() { return (plain_ != nullptr && ++plain_ != batch_end_) || next_batch(); }

  bool has(std::size_t index) const { return plain_ != nullptr ? plain_->has(index) : index < size_; }
  /// Without quotes. Empty for a token that the line lacks.
  std::string_view operator[](std::size_t index) const {
    if (plain_ != nullptr) return (*plain_)[index];
    return index < size_ ? tokens_[index] : std::string_view();
  }
  /// Empty, or why the line could not be split: "is too long". It then has no tokens.
  std::string_view fault() const { return plain_ != nullptr ? std::string_view() : fault_; }
  /// "line 12, byte 812 of a.paje".
  std::string place() const;

  /// Null if the line is not plain. Otherwise it is one of `batch`.
  const PlainLine* plain() const { return plain_; }
  /// Plain lines that follow each other, or none. A processor overlaps the work on several lines if it is
  /// done in a loop of its own.
  std::span<const PlainLine> batch() const { return {batch_.data(), batch_end_}; }
  bool begins_batch() const { return plain_ == nullptr || plain_ == batch_.data(); }

 private:
  bool next_batch();
  bool split_any_line();
  void split(std::string_view line);
  void pass_rest_of_line();

  InputStream& input_;
  char line_end_ = '\n';
  std::uint64_t number_ = 0;  ///< Of the batch's first line, or of the line that is not plain.
  std::uint64_t offset_ = 0;  ///< Likewise.
  std::array<PlainLine, kMostInBatch> batch_;
  const PlainLine* batch_end_ = batch_.data();
  const PlainLine* plain_ = nullptr;

  // Of a line that is not plain.
  std::size_t size_ = 0;
  std::string_view fault_;
  std::array<std::string_view, kMostTokens> tokens_;
};

}  // namespace rankscope::paje
