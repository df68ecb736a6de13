#pragma once

#include <memory>

#include "server/cluster/cluster.h"

namespace rankscope {

/// Initialises MPI.
std::unique_ptr<Cluster> join_mpi_job();

}  // namespace rankscope
