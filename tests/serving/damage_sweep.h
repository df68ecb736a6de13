#pragma once

#include <catch2/catch.hpp>
#include <optional>
#include <string>
#include <vector>

#include "common/error.h"
#include "tests/serving/trace_dump.h"

namespace rankscope::testing {

/// About `count` offsets below `size`. Their odd step meets every byte of fixed-size fields.
inline std::vector<std::size_t> spread_offsets(std::size_t size, std::size_t count) {
  std::vector<std::size_t> offsets;
  for (std::size_t offset = 0; offset < size; offset += (size / count) | 1) offsets.push_back(offset);
  return offsets;
}

inline std::string flipped(std::string bytes, std::size_t offset) {
  bytes.at(offset) = static_cast<char>(~bytes[offset]);
  return bytes;
}

/// The error that opening `paths` ends in; the test fails if there is none.
inline std::string refusal_of(const std::vector<std::string>& paths) {
  try {
    dump_trace(paths);
  } catch (const Error& error) {
    return error.what();
  }
  FAIL("the trace was not refused");
  return "";
}

/// Opens a damaged trace. A refusal must name `file`, and an offset unless the damage hides the format.
inline std::optional<TraceDump> dump_unless_refused(const std::string& trace, const std::string& file,
                                                    bool hides_format = false) {
  try {
    return dump_trace({trace});
  } catch (const Error& error) {
    CHECK(error.code() != ErrorCode::internal);
    CHECK_THAT(error.what(), Catch::Contains(hides_format ? trace : file));
    if (!hides_format) CHECK_THAT(error.what(), Catch::Contains("byte "));
    return std::nullopt;
  }
}

}  // namespace rankscope::testing
