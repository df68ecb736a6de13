#pragma once

#include "tests/server/formats/hpctoolkit/database_writer.h"
#include "tests/serving/damage_sweep.h"
#include "tests/support/scratch.h"

namespace rankscope::hpctoolkit {

using testing::Lines;
using testing::lines_of;
using testing::TraceDump;

/// A database on disk.
class Folder : public testing::ScratchFolder {
 public:
  explicit Folder(const writer::Files& files) {
    for (const auto& [name, bytes] : files) write(name, bytes);
  }

  TraceDump dump() const { return testing::dump_trace({path()}); }
  std::string refusal() const { return testing::refusal_of({path()}); }
};

inline writer::Files in_form(const std::string& form, const writer::Run& run) {
  if (form == "v4") return writer::v4(run);
  if (form == "interim") return writer::interim(run);
  return form == "merged" ? writer::merged(run) : writer::loose(run);
}

inline Lines times_of(const TraceDump& dump) {
  Lines lines = lines_of(dump.profile, {"function", "inclusive_ns", "exclusive_ns"});
  std::ranges::sort(lines);
  return lines;
}

/// Of `writer::hybrid_run`.
inline const Lines kHybridTimes = {
    "<gpu kernel> 3000 3000",    "<program root> 16000 0", "<thread root> 4000 0", "[I] dot 8000 8000",
    "libomp.so@0x1f0 4000 4000", "main 16000 5000",        "solve<T> 8000 0"};

}  // namespace rankscope::hpctoolkit
