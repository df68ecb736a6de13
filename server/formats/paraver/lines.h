#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/ascii.h"
#include "server/formats/input/input_stream.h"

namespace rankscope::paraver {

std::string_view trimmed(std::string_view text);

/// The lines of a text file that are not blank, trimmed.
class LineReader {
 public:
  /// The header and the communicators grow with the job, by about ten bytes a task.
  static constexpr std::size_t kMostLineBytes = 64 << 20;

  explicit LineReader(InputStream& input) : input_(input) {}

  /// False at the end of the file.
  bool next();

  /// Empty if the line is too long. It holds until the next line is read.
  std::string_view text() const { return text_; }
  bool has_line_end() const { return has_line_end_; }
  std::uint64_t offset() const { return offset_; }
  /// "byte 812 of a.prv".
  std::string place() const { return input_.place(offset_); }

 private:
  std::size_t find_line_end(std::string_view bytes) const;

  InputStream& input_;
  char line_end_ = 0;  ///< Unknown until the first line has ended.
  std::string_view text_;
  bool has_line_end_ = false;
  std::uint64_t offset_ = 0;
};

/// Takes numbers from the front of a text. Once one is missing or malformed, it is no longer `sound`.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  bool sound() const { return sound_; }
  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  /// Passes `text` if it comes next.
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  void expect(char separator) {
    sound_ = sound_ && !rest_.empty() && rest_.front() == separator;
    if (sound_) rest_.remove_prefix(1);
  }
  /// A negative one is given in two's complement.
  std::uint64_t number() {
    const bool negative = !rest_.empty() && rest_.front() == '-';
    if (negative) rest_.remove_prefix(1);
    std::uint64_t value = 0;
    std::size_t count = 0;
    for (; count < rest_.size() && is_digit(rest_[count]); ++count) value = value * 10 + (rest_[count] - '0');
    constexpr std::size_t kDigitsThatAlwaysFit = 19;
    sound_ = sound_ && count > 0 &&
             (count <= kDigitsThatAlwaysFit || number_from<std::uint64_t>(rest_.substr(0, count)));
    rest_.remove_prefix(count);
    return negative ? 0 - value : value;
  }
  /// The number after the next colon.
  std::uint64_t next() {
    expect(':');
    return number();
  }

 private:
  std::string_view rest_;
  bool sound_ = true;
};

}  // namespace rankscope::paraver
