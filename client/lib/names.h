#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rankscope::client {

/// The terminal columns that valid UTF-8 takes.
std::size_t display_width(std::string_view text);

/// Fits valid UTF-8 into `width` columns. It gives up first what says least about a function: the insides of
/// its template list, parameter list and [module], and only then the middle of what is left, or in little
/// room its end.
std::string shorten(std::string_view name, std::size_t width);

}  // namespace rankscope::client
