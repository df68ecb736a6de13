#pragma once

#include <catch2/catch.hpp>

#include "tests/serving/trace_dump.h"
#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope::chrome {

using Catch::Contains;
using testing::dump_trace;
using testing::Lines;
using testing::lines_of;
using testing::replaced;
using testing::ScratchFolder;
using testing::slots_of;
using testing::TraceDump;

/// Tests write ' for ", which is easier to read.
inline std::string as_json(std::string_view text) { return replaced(text, "'", "\""); }

inline TraceDump dump_file(std::string_view bytes) {
  const ScratchFolder folder;
  return dump_trace({folder.write("trace.json", bytes)});
}

inline TraceDump dump_json(std::string_view text) { return dump_file(as_json(text)); }

}  // namespace rankscope::chrome
