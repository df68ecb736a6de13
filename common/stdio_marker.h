#pragma once

#include <string_view>

namespace rankscope {

/// What ends the noise of shells and launchers on a standard output, and starts the protocol.
inline constexpr std::string_view kStdioMarker = "\nRANKSCOPE-STDIO 1\n";

}  // namespace rankscope
