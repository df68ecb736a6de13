#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "client/output/table_view.h"
#include "common/time.h"

namespace rankscope::client {

/// One unit and one number of decimals that show a set of instants exactly, so that they line up and can be
/// given back to `--from`.
class TimeStyle {
 public:
  void include(Time time);
  /// Exact for any instant; one that was not included may get more decimals than the others.
  std::string operator()(Time time) const;

 private:
  int unit_digits_ = 0;  // The unit is 10 to this power, in nanoseconds.
  int zero_digits_ = 9;  // Every instant ends in this many zeros.
};

/// "1,234,567"
std::string readable_count(std::int64_t count);

/// "80.1 GB/s": powers of 1,000, as data sheets and benchmarks have them.
std::string readable_rate(double rate, std::string_view unit);

/// A cell for people, safe for a terminal. Null is "-".
std::string readable_cell(const ColumnView& column, std::size_t row, const TimeStyle& times);

/// A column's name for people: "inclusive_ns" becomes "inclusive".
std::string readable_heading(const ColumnView& column);

}  // namespace rankscope::client
