#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/time.h"
#include "server/formats/input/byte_block.h"

namespace rankscope::paje {

/// Turns the times of a file's lines into nanoseconds.
class Clock {
 public:
  explicit Clock(std::int64_t unit_ns);

  /// False, and nothing changes, if `text` is no usable time.
  bool read(std::string_view text);
  /// As `read`, but quicker, for a line whose time is not needed. `text` must lie in the input's window.
  bool pass(std::string_view text);

  /// The time that was read last.
  Time now() const { return now_; }
  /// The time that was read or passed last.
  Time last();

 private:
  /// One unit of the file is `unit_factor_` times ten to the `unit_power_` nanoseconds.
  std::int64_t unit_factor_;
  int unit_power_ = 0;
  std::size_t safe_digits_ = 0;  ///< A time with so many digits before its point is not too large.
  Time now_ = 0;
  std::array<char, ByteBlock::kSize> passed_{};
  std::size_t passed_size_ = 0;  ///< 0 if a time was read since.
};

}  // namespace rankscope::paje
