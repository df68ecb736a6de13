#pragma once

#include <vector>

namespace rankscope {

/// The value of a launcher's variable, or 0 if it is not set.
long number_in_environment(const char* variable);

/// A byte for each core of the machine: 1 if this process may run on it.
std::vector<unsigned char> allowed_cores();

/// `cores`, or fewer if a container's quota or Slurm's allocation to this task is smaller. At least 1.
unsigned within_allocation(unsigned cores, unsigned ranks_on_host);

}  // namespace rankscope
