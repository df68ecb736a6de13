#pragma once

#include <string>
#include <vector>

namespace rankscope {

/// Throws an error that says why no reader takes `paths`: which other format they are in and how to convert
/// it, or that they are empty or damaged.
[[noreturn]] void explain_refusal(const std::vector<std::string>& paths);

}  // namespace rankscope
