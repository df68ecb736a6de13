#pragma once

#include "server/formats/rocprof/common.h"

/// The runs in a database of rocprofv3, and their processes.
namespace rankscope::rocprof {

/// A set of tables whose names end in the run's id. A merged file has several.
struct Run {
  std::string suffix;

  std::string table(std::string_view name) const { return "rocpd_" + std::string(name) + suffix; }
};

/// Empty unless it is such a database.
std::vector<Run> runs_in(const TraceDatabase& database);

struct ProcessFacts {
  std::int64_t pid = 0;
  std::string program;
  std::string host;
  std::optional<Time> start;
  std::optional<std::uint32_t> rank;
  std::optional<std::uint32_t> ranks_in_job;
};

/// By their row ids. Nothing but the rank and the job's size is taken from the environment, which may hold
/// secrets.
std::map<std::int64_t, ProcessFacts> processes_of(TraceDatabase& database, const Run& run);

/// The text of a member of a JSON object. Empty if there is none, or `json` is no object.
std::string member_of(std::string_view json, std::string_view name);

}  // namespace rankscope::rocprof
