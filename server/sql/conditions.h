#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/time.h"

namespace rankscope::sql {

/// The integers from `low` to `high`, both included.
struct Bounds {
  std::int64_t low = -kTimeLimit;
  std::int64_t high = kTimeLimit;

  bool is_open() const { return low == -kTimeLimit && high == kTimeLimit; }
};

/// What a name must be like.
struct NameTest {
  enum class Form : char { one_of, like, glob, regexp };

  Form form;
  std::vector<std::string> texts;  ///< Sorted. A pattern is the only one.
};

/// What a statement asks of one pass over a table, as far as an index can help. SQLite tests every row again,
/// so a table may give more rows than meet the conditions, but never fewer.
struct Conditions {
  std::vector<Bounds> bounds;      ///< By column.
  std::vector<NameTest> names;     ///< Of the table's one indexed column of text.
  std::uint64_t used_columns = 0;  ///< A bit each. The others are not asked for.

  bool uses(int column) const { return (used_columns >> column & 1) != 0; }
  /// The numbers below `count` whose names pass all tests.
  std::vector<std::uint32_t> passing_names(
      std::uint32_t count, const std::function<std::string_view(std::uint32_t)>& name_of) const;
};

/// Every row that belongs to `window` and has one time at or after `times.low` and one at or before
/// `times.high` belongs to the result, and no row that does not belong to `window`.
Interval narrowed(Interval window, Bounds times);

}  // namespace rankscope::sql
