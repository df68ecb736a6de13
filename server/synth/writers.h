#pragma once

#include <filesystem>

#include "server/synth/truth.h"

namespace rankscope::synth {

// Each writes the run of `truth.options` into an empty folder, and fills in the rest of `truth`.

void write_otf2(const std::filesystem::path& folder, Truth& truth);
void write_paje(const std::filesystem::path& folder, Truth& truth);
void write_hpctoolkit(const std::filesystem::path& folder, Truth& truth);
void write_chrome(const std::filesystem::path& folder, Truth& truth);

}  // namespace rankscope::synth
