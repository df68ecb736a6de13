#pragma once

#include "server/formats/nsight/export.h"

namespace rankscope::nsight {

/// The communicators and sizes that NCCL attaches to its NVTX ranges. Only an export with `--include-blobs`
/// has them.
class NcclPayloads {
 public:
  NcclPayloads(TraceDatabase& database, TraceSink& sink);

  /// What a kernel that is launched within this range carries out. A thread's ranges must come in order,
  /// since the end of a group launches for the calls before it.
  CommunicationFacts facts_of(TrackRef track, const Function& function, std::string_view blob,
                              database::AttributeList& attributes);

 private:
  /// Where the fields lie in a payload.
  struct Layout {
    std::optional<std::uint64_t> communicator;
    std::optional<std::uint64_t> bytes;
    std::optional<std::uint64_t> members;
  };
  struct Group {
    int depth = 0;
    std::optional<CommunicationFacts> facts;  ///< Of its calls together. Without a role if they differ.
  };

  CommunicationFacts decode(const Function& function, std::string_view blob,
                            database::AttributeList& attributes);

  TraceSink& sink_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, Layout> layouts_;  ///< By domain and schema.
  std::map<std::uint64_t, std::uint64_t> members_;                     ///< By communicator.
  std::map<TrackRef, Group> groups_;
};

}  // namespace rankscope::nsight
