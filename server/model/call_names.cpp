#include "server/model/call_names.h"

#include <utility>

#include "common/ascii.h"

namespace rankscope {

std::string mpi_call_of(std::string_view function) {
  std::string name = lower_case(function.substr(0, function.find_first_of("( ")));
  for (const std::string_view prefix : {"pmpi_", "mpi_", "action_", "smpi_replay_"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  return name.erase(name.find_last_not_of('_') + 1);
}

bool completes_requests(std::string_view call) {
  return call.starts_with("wait") || call.starts_with("test");
}

Operation operation_in(std::string_view name) {
  using enum Dependence;
  // Spellings that hold others come first.
  constexpr std::pair<std::string_view, Operation> kSpellings[] = {
      {"barrier", {"barrier", all_on_all}},
      {"allreduce", {"allreduce", all_on_all}},
      {"reducescatter", {"reduce_scatter", all_on_all}},
      {"allgather", {"allgather", all_on_all}},
      {"alltoallv", {"alltoallv", all_on_all}},
      {"alltoall", {"alltoall", all_on_all}},
      {"bcast", {"bcast", all_on_root}},
      {"broadcast", {"bcast", all_on_root}},
      {"scatter", {"scatter", all_on_root}},
      {"reduce", {"reduce", root_on_all}},
      {"gather", {"gather", root_on_all}},
  };
  const std::string letters = letters_of(name.substr(0, name.find('(')));
  for (const auto& [spelling, operation] : kSpellings) {
    if (contains(letters, spelling)) return operation;
  }
  return {};
}

bool has_count_for_each_peer(std::string_view operation) {
  return operation.ends_with('v') || operation.ends_with('w');
}

}  // namespace rankscope
