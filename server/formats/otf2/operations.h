#pragma once

#include <array>
#include <string_view>

namespace rankscope::otf2 {

/// The model's names of collective operations, by OTF2_CollectiveOp.
inline constexpr std::array<std::string_view, 23> kOperationNames = {"barrier",
                                                                     "bcast",
                                                                     "gather",
                                                                     "gatherv",
                                                                     "scatter",
                                                                     "scatterv",
                                                                     "allgather",
                                                                     "allgatherv",
                                                                     "alltoall",
                                                                     "alltoallv",
                                                                     "alltoallw",
                                                                     "allreduce",
                                                                     "reduce",
                                                                     "reduce_scatter",
                                                                     "scan",
                                                                     "exscan",
                                                                     "reduce_scatter_block",
                                                                     "create_handle",
                                                                     "destroy_handle",
                                                                     "allocate",
                                                                     "deallocate",
                                                                     "create_handle_and_allocate",
                                                                     "destroy_handle_and_deallocate"};

}  // namespace rankscope::otf2
