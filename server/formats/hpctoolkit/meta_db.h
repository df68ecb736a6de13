#pragma once

#include <string>

#include "server/formats/hpctoolkit/line.h"

namespace rankscope::hpctoolkit {

/// Declares the tree of a version 4 database to the sink, and returns the kinds of its identifiers.
/// A damaged context costs its subtree and later siblings, with a warning. Throws if no context is intact.
KindNames read_meta_db(const std::string& path, TraceSink& sink);

}  // namespace rankscope::hpctoolkit
