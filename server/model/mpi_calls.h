#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace rankscope {

/// The MPI call that a function's name stands for, in lower case: "isend" for "MPI_Isend", "PMPI_Isend",
/// "MPI_Isend()", "mpi_isend_" and "action_Isend". Any other name only loses its case.
inline std::string mpi_call_of(std::string_view function) {
  std::string name(function.substr(0, function.find_first_of("( ")));
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const std::string_view prefix : {"pmpi_", "mpi_", "action_", "smpi_replay_"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  return name.erase(name.find_last_not_of('_') + 1);
}

/// Whether such a call ends operations that others began.
inline bool completes_requests(std::string_view call) {
  return call.starts_with("wait") || call.starts_with("test");
}

}  // namespace rankscope
