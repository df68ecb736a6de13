#include "server/formats/rocprof/rocpd_runs.h"

#include <nlohmann/json.hpp>

#include "common/text.h"
#include "server/formats/input/numbers.h"

namespace rankscope::rocprof {
namespace {

class JsonObject {
 public:
  explicit JsonObject(std::string_view json) : value_(nlohmann::json::parse(to_utf8(json), nullptr, false)) {}

  /// Empty unless it is text or a number.
  std::string operator[](std::string_view name) const {
    const auto member = value_.find(std::string(name));
    if (member == value_.end()) return "";
    return member->is_string() ? member->get<std::string>() : member->is_number() ? member->dump() : "";
  }

 private:
  nlohmann::json value_;
};

void read_rank(std::string_view json, ProcessFacts& process) {
  // The innermost launcher comes first: torchrun may run under mpirun or srun, and mpirun under Slurm.
  constexpr std::pair<std::string_view, std::string_view> kVariables[] = {
      {"RANK", "WORLD_SIZE"},
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
      {"PMI_RANK", "PMI_SIZE"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  const JsonObject environment(json);
  for (const auto& [rank, size] : kVariables) {
    if (rank == "RANK" && environment["LOCAL_RANK"].empty()) continue;  // Any script may have a RANK.
    process.rank = database::as_rank(parse_integer(environment[rank]));
    if (!process.rank) continue;
    process.ranks_in_job = database::as_rank(parse_integer(environment[size]));
    return;
  }
}

/// Without its folder, and without its arguments, which may hold secrets.
std::string_view program_in(std::string_view command) {
  const std::string_view path = command.substr(0, command.find(' '));
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

std::vector<Run> runs_in(const TraceDatabase& database) {
  constexpr std::string_view kPrefix = "rocpd_region";
  std::vector<Run> runs;
  for (const std::string& table : database.tables()) {
    if (table.starts_with(kPrefix)) runs.push_back({table.substr(kPrefix.size())});
  }
  return runs;
}

std::map<std::int64_t, ProcessFacts> processes_of(TraceDatabase& database, const Run& run) {
  enum : std::uint8_t { id, node, pid, start, command, environment };
  std::map<std::int64_t, ProcessFacts> processes;
  RowsByKey nodes(database, run.table("info_node"), "id", {"hostname"});
  const Columns columns{"id", "nid", "pid", "start", "command", "environment"};
  database.for_each(run.table("info_process"), columns, [&](const Row& row) {
    ProcessFacts& process = processes[row.integer(id).value_or(0)];
    process.pid = row.integer(pid).value_or(0);
    process.program = program_in(row.text(command));
    if (const Row* host = nodes.first(row.integer(node))) process.host = host->text(0);
    process.start = boot_time(row.integer(start));
    read_rank(row.text(environment), process);
  });
  return processes;
}

std::string member_of(std::string_view json, std::string_view name) {
  return json.size() <= name.size() ? "" : JsonObject(json)[name];
}

}  // namespace rankscope::rocprof
