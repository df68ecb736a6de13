#pragma once

#include <utility>

#include "server/formats/otf2/anchor.h"
#include "server/formats/otf2/definitions.h"
#include "server/formats/otf2/topology.h"

namespace rankscope::otf2 {

/// What all parts of an archive share. Thread-safe.
struct Archive {
  explicit Archive(Anchor found)
      : anchor(std::move(found)), definitions(read_definitions(anchor)), topology(definitions) {}

  Anchor anchor;
  Definitions definitions;
  Topology topology;
};

}  // namespace rankscope::otf2
