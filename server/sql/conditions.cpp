#include "server/sql/conditions.h"

#include <sqlite3.h>

#include <algorithm>

#include "common/text.h"
#include "server/sql/regexp.h"

namespace rankscope::sql {

std::vector<std::uint32_t> Conditions::passing_names(
    std::uint32_t count, const std::function<std::string_view(std::uint32_t)>& name_of) const {
  std::vector<std::uint32_t> passing = all_below(count);
  for (const NameTest& test : names) {
    const auto expression = test.form == NameTest::Form::regexp ? regexp_matcher(test.texts[0]) : nullptr;
    std::erase_if(passing, [&](std::uint32_t number) {
      const std::string name = to_utf8(name_of(number));
      switch (test.form) {
        case NameTest::Form::one_of:
          return !std::ranges::binary_search(test.texts, name);
        case NameTest::Form::like:
          return sqlite3_strlike(test.texts[0].c_str(), name.c_str(), 0) != 0;
        case NameTest::Form::glob:
          return sqlite3_strglob(test.texts[0].c_str(), name.c_str()) != 0;
        default:
          return !(*expression)(name);
      }
    });
  }
  return passing;
}

Interval narrowed(Interval window, Bounds times) {
  const Interval both{std::max(window.begin, times.low - 1), std::min(window.end, times.high + 1)};
  if (both.begin < both.end) return both;
  if (window.length() == 0) return window;
  // The rows span all from `both.end` to `both.begin`, so any instant there finds them.
  const Time instant = std::min(both.begin, window.end - 1);
  return {instant, instant + 1};
}

}  // namespace rankscope::sql
