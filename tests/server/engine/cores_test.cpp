#include "server/cluster/cores.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cstdlib>

namespace rankscope {

TEST_CASE("a rank takes no more cores than Slurm gave it") {
  const auto allowed = [](const char* of_task, const char* of_node, unsigned ranks) {
    setenv("SLURM_CPUS_PER_TASK", of_task, 1);
    setenv("SLURM_CPUS_ON_NODE", of_node, 1);
    const unsigned cores = within_allocation(64, ranks);
    unsetenv("SLURM_CPUS_PER_TASK");
    unsetenv("SLURM_CPUS_ON_NODE");
    return cores;
  };
  const unsigned by_quota = allowed("", "", 4);  // Less than 64 only in a container.
  CHECK(allowed("3", "32", 4) == std::min(3U, by_quota));
  CHECK(allowed("", "32", 4) == std::min(8U, by_quota));
  CHECK(allowed("", "2", 4) == 1);
}

}  // namespace rankscope
