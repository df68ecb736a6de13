#pragma once

#include <cstdint>
#include <vector>

#include "server/formats/hpctoolkit/database.h"
#include "server/formats/hpctoolkit/line.h"

namespace rankscope::hpctoolkit {

struct TimeFrame {
  std::uint64_t origin_ticks = 0;  ///< Of the earliest record that is plausible.
  Interval plausible;              ///< From the origin.
};

/// Finds the origin, and the times that can belong to the run, so that a damaged timestamp cannot stretch it.
/// The stated range counts only if most lines agree with it. Where they all do, no record is read.
TimeFrame find_time_frame(const Database& database, const std::vector<Line>& lines, const Clock& clock);

}  // namespace rankscope::hpctoolkit
