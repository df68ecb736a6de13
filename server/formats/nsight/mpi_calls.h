#pragma once

#include "server/formats/nsight/export.h"

namespace rankscope::nsight {

/// The calls in the tables of MPI, with their messages and collectives. Requires the processes' ranks.
void read_mpi_calls(Export& file);

}  // namespace rankscope::nsight
