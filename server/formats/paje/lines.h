#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/formats/input/input_stream.h"

namespace rankscope::paje {

/// Splits a Paje file into lines and tokens. Views hold until the next line is read.
class LineReader {
 public:
  static constexpr std::size_t kMostLineBytes = 1 << 20;
  static constexpr std::size_t kMostTokens = 256;  ///< Further tokens of a line are ignored.

  explicit LineReader(InputStream& input);

  /// Moves to the next line, which may be blank. False at the end of the file.
  bool next();

  std::size_t size() const { return size_; }
  /// Without quotes. Empty for a token that the line lacks.
  std::string_view operator[](std::size_t index) const {
    return index < size_ ? tokens_[index] : std::string_view();
  }
  /// Empty, or why the line could not be split: "is too long". It then has no tokens.
  std::string_view fault() const { return fault_; }
  /// "line 12, byte 812 of a.paje".
  std::string place() const;

 private:
  bool split_short_line();
  bool split_any_line();
  void split(std::string_view line);
  void pass_rest_of_line();

  InputStream& input_;
  char line_end_ = '\n';
  std::uint64_t number_ = 0;
  std::uint64_t offset_ = 0;
  std::size_t size_ = 0;
  std::string_view fault_;
  std::array<std::string_view, kMostTokens> tokens_;
};

}  // namespace rankscope::paje
