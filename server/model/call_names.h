#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// What the names of functions and of collective operations mean.
namespace rankscope {

/// PyTorch names its iterations so, with their number.
inline constexpr std::string_view kProfilerStep = "ProfilerStep#";

/// The MPI call that a function's name stands for, in lower case: "isend" for "MPI_Isend", "PMPI_Isend",
/// "MPI_Isend()", "mpi_isend_" and "action_Isend". Any other name only loses its case.
std::string mpi_call_of(std::string_view function);

/// Whether such a call ends operations that others began.
bool completes_requests(std::string_view call);

/// Who has to wait for whom in a collective.
enum class Dependence : std::uint8_t { none, all_on_all, all_on_root, root_on_all };

struct Operation {
  std::string_view name;  ///< As in `CollectiveCall::operation`.
  Dependence dependence = Dependence::none;
};

/// The collective that a name mentions in any spelling: "allreduce", "MPI_Allreduce", "nccl:all_reduce".
/// It has no name if there is none.
Operation operation_in(std::string_view name);

/// Like "alltoallv". A member then need not wait for the peers that send it nothing.
bool has_count_for_each_peer(std::string_view operation);

}  // namespace rankscope
