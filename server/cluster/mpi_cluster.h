#pragma once

#include <memory>

#include "server/cluster/cluster.h"

namespace rankscope {

/// Initialises MPI.
std::unique_ptr<Cluster> join_mpi_job();

/// As in "Open MPI v4.1.4". MPI need not be initialised.
std::string mpi_library_name();

}  // namespace rankscope
