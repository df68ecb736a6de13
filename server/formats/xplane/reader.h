#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

/// The profiles of JAX, TensorFlow 2 and XLA. See docs/formats/xplane.md.
namespace rankscope::xplane {

/// Null unless `paths` hold such profiles.
std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace rankscope::xplane
