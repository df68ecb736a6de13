#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rankscope::testing {

/// One gzip member.
std::string gzipped(std::string_view bytes);
std::string zlib_packed(std::string_view bytes);

std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// An ASCII text as people's tools save it, each form with its name: other line ends, encodings, compression.
std::vector<std::pair<std::string, std::string>> ordinary_forms(std::string_view text);

}  // namespace rankscope::testing
