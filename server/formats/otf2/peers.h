#pragma once

#include "server/formats/input/id_map.h"
#include "server/formats/otf2/archive.h"
#include "server/formats/otf2/problems.h"
#include "server/model/sink.h"

namespace rankscope::otf2 {

/// The communicators and other processes as one process sees them. It gives a sink those that are used.
class Peers {
 public:
  Peers(const Archive& archive, ProcessIndex own, TraceSink& sink);

  ProcessRef self() const { return self_; }

  /// Nothing if the communicator or the rank does not exist.
  std::optional<Channel> channel_to(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag,
                                    Problems& problems);
  /// Gives the sink the call, unless its communicator does not exist.
  void add_collective(TrackRef track, Interval time, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                      std::uint32_t root, MemberBytes recorded, Problems& problems);
  /// Stands for the track of a location, which any part may fill. Nothing if there is no such process.
  std::optional<ArrowEnd> end_on(ProcessIndex index, std::uint32_t location, Time time);

 private:
  struct Communicator {
    const Topology::Group* group = nullptr;
    std::uint64_t number = 0;
    TextRef name = TextRef::none;
  };

  Communicator define(OTF2_CommRef id);
  /// Null if it is undefined. It holds until the next call.
  const Communicator* communicator_of(OTF2_CommRef id, Problems& problems);
  ProcessRef member(const Communicator& communicator, std::uint32_t rank);
  ProcessRef process(ProcessIndex index);

  const Archive& archive_;
  ProcessIndex own_;
  TraceSink& sink_;
  IdMap<ProcessRef> processes_;
  IdMap<Communicator> communicators_;
  std::unordered_map<std::uint64_t, TrackRef> tracks_;  ///< By identity.
  ProcessRef self_;
};

}  // namespace rankscope::otf2
