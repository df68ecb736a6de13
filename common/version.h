#pragma once

#include <cstdint>
#include <string_view>

namespace rankscope {

inline constexpr std::uint32_t kProtocolVersion = 1;

/// The release, as in "0.1.0".
std::string_view version();

}  // namespace rankscope
