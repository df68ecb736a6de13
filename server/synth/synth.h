#pragma once

#include <filesystem>

#include "server/synth/options.h"
#include "server/synth/truth.h"

namespace rankscope::synth {

/// Writes a synthetic trace, and its true answers as truth.json, into a folder that is new or empty.
/// A failure leaves nothing there.
Truth synthesise(const std::filesystem::path& folder, Options options);

}  // namespace rankscope::synth
