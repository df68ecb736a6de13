#pragma once

#include <memory>
#include <vector>

#include "server/cluster/cluster.h"

namespace rankscope::testing {

/// The ranks of one cluster, all in this process.
std::vector<std::unique_ptr<Cluster>> make_thread_cluster(int ranks);

}  // namespace rankscope::testing
