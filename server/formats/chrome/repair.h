#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rankscope::chrome {

/// Rewrites the almost-JSON value at the start of `text` as valid JSON in `repaired`, followed by the zeros
/// that a JsonScanner needs. Returns how much of `text` the value took, or 0 if it is beyond repair.
///
/// It mends what trace writers get wrong: backslashes, quotes and control characters left unescaped in
/// strings, bare words such as inf, keys without quotes, missing values, and too many or too few commas.
/// `text` must be followed, sooner or later, by zeros as for a JsonScanner.
std::size_t repair_json(std::string_view text, std::string& repaired);

}  // namespace rankscope::chrome
