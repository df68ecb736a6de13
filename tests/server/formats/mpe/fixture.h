#pragma once

#include "tests/server/formats/mpe/log_writers.h"
#include "tests/serving/damage_sweep.h"
#include "tests/support/scratch.h"

namespace rankscope::mpe {

using testing::Lines;
using testing::lines_of;
using testing::slots_of;
using testing::TraceDump;

inline TraceDump dump_of(std::string_view bytes) {
  const testing::ScratchFolder folder;
  return testing::dump_trace({folder.write("run.log", bytes)});
}

inline std::string refusal_for(std::string_view bytes) {
  const testing::ScratchFolder folder;
  return testing::refusal_of({folder.write("run.log", bytes)});
}

inline Lines arrows_of(const TraceDump& dump) {
  return lines_of(dump.arrows, {"from_process", "to_process", "send_ns", "receive_ns"});
}

/// Of the writers' `exchange_` runs.
inline const Lines kExchangeSlots = {"0 0 main 0 40000", "0 1 send 5000 15000", "1 0 main 2000 38000",
                                     "1 1 receive 8000 25000"};

}  // namespace rankscope::mpe
