#include "common/version.h"

namespace rankscope {

std::string_view version() { return RANKSCOPE_VERSION; }

}  // namespace rankscope
