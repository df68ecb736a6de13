#pragma once

#include <string>

#include "server/formats/hpctoolkit/line.h"

namespace rankscope::hpctoolkit {

/// What the header of experiment.xml says about the traces.
struct Experiment {
  std::optional<std::uint32_t> ns_per_tick;
  std::optional<TickRange> stated_range;
  KindNames kinds;
};

/// Streams the file and declares its tree to the sink. Damage within the tree costs the rest of it, with a
/// warning; damage before it throws.
Experiment read_experiment_xml(const std::string& path, TraceSink& sink);

}  // namespace rankscope::hpctoolkit
