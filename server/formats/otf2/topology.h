#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "server/formats/otf2/definitions.h"
#include "server/model/sink.h"

namespace rankscope::otf2 {

/// A place in `Topology::processes`.
using ProcessIndex = std::uint32_t;

/// A location group, with the groups of the accelerators that it drives.
struct Process {
  ProcessInfo info;
  std::vector<Definitions::Location> locations;  ///< By id.
  bool is_stand_in = false;  ///< An export made it up, for a missing rank or for what has no process.
};

/// The processes of an archive, and which of them a rank in a communicator means. Thread-safe.
class Topology {
 public:
  /// The processes by rank.
  struct Group {
    bool is_self = false;
    /// Ranks count in `world`, not in `members`.
    const std::vector<ProcessIndex>* world = nullptr;
    std::vector<ProcessIndex> members;
    std::vector<ProcessIndex> sorted_members;  ///< Only in the first group of an intercommunicator.
  };

  explicit Topology(const Definitions& definitions);
  Topology(const Topology&) = delete;
  Topology& operator=(const Topology&) = delete;

  const std::vector<Process>& processes() const { return processes_; }
  /// The group in which the ranks that `caller` names on a communicator count; null if undefined.
  const Group* peers(OTF2_CommRef communicator, ProcessIndex caller) const;
  /// Nothing for a rank outside the group, such as MPI_PROC_NULL.
  static std::optional<ProcessIndex> process_of(const Group& group, std::uint32_t rank, ProcessIndex caller);

 private:
  void gather_processes();
  void assign_ranks();
  void resolve_groups();

  const Definitions& definitions_;
  std::vector<Process> processes_;
  Definitions::Table<std::vector<ProcessIndex>> worlds_;  // By paradigm.
  Definitions::Table<Group> groups_;
};

}  // namespace rankscope::otf2
