#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rankscope {

/// Stores keep these numbers. Those before `neighbour` are also OTF2's.
enum class CollectiveKind : std::uint8_t {
  barrier,
  bcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw,
  allreduce,
  reduce,
  reduce_scatter,
  scan,
  exscan,
  reduce_scatter_block,
  create_handle,
  destroy_handle,
  allocate,
  deallocate,
  create_handle_and_allocate,
  destroy_handle_and_deallocate,
  neighbour,
  other,
};

/// Who waits for whom in a collective.
enum class Awaiting : std::uint8_t {
  all_for_all,  ///< Nobody can leave before all have entered.
  all_for_root,
  root_for_all,
  uncertain,  ///< A member need not wait for those that send it nothing, as in a sparse alltoallv.
};

/// As listings show it: "allreduce", "reduce_scatter".
std::string_view name_of(CollectiveKind kind);
Awaiting awaiting_in(CollectiveKind kind);
/// The kind with one count for all peers: gather for gatherv.
CollectiveKind plain_kind(CollectiveKind kind);

/// A C++ function's name without its parameters and template arguments.
std::string bare_name(std::string_view function);

/// The kind that a name mentions in any spelling: "allreduce", "MPI_Allreduce", "nccl:all_reduce". For
/// readers and rules alone.
CollectiveKind collective_kind_in(std::string_view name);

}  // namespace rankscope
