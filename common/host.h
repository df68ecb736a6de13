#pragma once

#include <string>

namespace rankscope {

/// Of this machine.
std::string host_name();

}  // namespace rankscope
