#include "server/cluster/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace rankscope {

long number_in_environment(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
}

std::vector<unsigned char> allowed_cores() {
  cpu_set_t set;
  CPU_ZERO(&set);
  sched_getaffinity(0, sizeof set, &set);
  std::vector<unsigned char> allowed(CPU_SETSIZE);
  for (std::size_t core = 0; core < allowed.size(); ++core) allowed[core] = CPU_ISSET(core, &set) ? 1 : 0;
  return allowed;
}

unsigned within_allocation(unsigned cores, unsigned ranks_on_host) {
  const auto limit = [&](const char* variable, unsigned sharers) {
    const long value = number_in_environment(variable);
    if (value > 0) cores = static_cast<unsigned>(std::min<long>(cores, value / sharers));
  };
  limit("SLURM_CPUS_PER_TASK", 1);
  limit("SLURM_CPUS_ON_NODE", ranks_on_host);
  unsigned long quota = 0;
  unsigned long period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores =
        static_cast<unsigned>(std::min<unsigned long>(cores, (quota + period - 1) / period / ranks_on_host));
  }
  return std::max(cores, 1U);
}

}  // namespace rankscope
