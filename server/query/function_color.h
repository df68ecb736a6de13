#pragma once

#include <cstdint>
#include <string_view>

#include "server/model/ids.h"

namespace rankscope {

/// 0xRRGGBB, the same for a name in every trace. Waiting has warm colours, and work is blue and violet.
/// MPI's commonest calls are far enough apart to be told from each other.
std::uint32_t function_color(std::string_view name, Category category);

}  // namespace rankscope
