#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/time.h"

namespace rankscope::paje {

/// Turns the times of a file's lines into nanoseconds.
class Clock {
 public:
  /// Without a unit, times are seconds.
  explicit Clock(std::optional<std::int64_t> unit_ns);

  /// False, and nothing changes, if `text` is no usable time.
  bool read(std::string_view text);
  void set(Time time) { now_ = time; }
  /// The time that was read or set last.
  Time now() const { return now_; }

 private:
  /// One unit of the file is `unit_factor_` times ten to the `unit_power_` nanoseconds.
  std::int64_t unit_factor_;
  int unit_power_ = 0;
  Time now_ = 0;
};

}  // namespace rankscope::paje
