#pragma once

#include "server/diagnose/naming.h"

namespace rankscope {

/// Finds the delays that happened once, in work that is quick at other times, and takes them out of `delays`.
void detect_stalls(const Evidence& evidence, const Naming& naming, std::vector<Delay>& delays,
                   std::vector<Finding>& findings);

}  // namespace rankscope
