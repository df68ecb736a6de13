#pragma once

#include <cstdint>
#include <string_view>

#include "server/model/ids.h"

namespace rankscope {

/// 0xRRGGBB, the same for a name in every trace. Waiting is red and orange, and work blue and violet, which
/// the common kinds of colour blindness leave apart.
std::uint32_t function_color(std::string_view name, Category category);

}  // namespace rankscope
