#include "server/formats/otf2/peers.h"

#include <fmt/core.h>

#include "server/formats/otf2/flow_event.h"

namespace rankscope::otf2 {

Peers::Peers(const Archive& archive, ProcessIndex own, TraceSink& sink)
    : archive_(archive), own_(own), sink_(sink), self_(process(own)) {}

std::optional<Channel> Peers::channel_to(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag,
                                         Problems& problems) {
  const Communicator* found = communicator_of(communicator, problems);
  if (found == nullptr) return std::nullopt;
  if (const auto peer = Topology::process_of(*found->group, receiver, own_))
    return Channel{self_, process(*peer), found->number, tag};
  problems.note(Problem::no_peer);
  return std::nullopt;
}

void Peers::add_collective(TrackRef track, Interval time, OTF2_CollectiveOp operation,
                           OTF2_CommRef communicator, std::uint32_t root, MemberBytes recorded,
                           Problems& problems) {
  const Communicator* found = communicator_of(communicator, problems);
  if (found == nullptr) return;
  // The root of an intercommunicator's collective is not in the group of its peers.
  const bool is_outside = root == OTF2_COLLECTIVE_ROOT_SELF;
  const ProcessRef root_process = is_outside ? self_ : member(*found, root);
  const std::size_t members = found->group->is_self ? 1 : found->group->members.size() + (is_outside ? 1 : 0);
  static_assert(static_cast<int>(CollectiveKind::neighbour) ==
                OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE + 1);
  const CollectiveKind kind = operation < static_cast<int>(CollectiveKind::neighbour)
                                  ? static_cast<CollectiveKind>(operation)
                                  : CollectiveKind::other;
  const MemberBytes bytes =
      buffer_bytes(archive_.definitions.byte_counting, kind, members, root_process == self_, recorded);
  sink_.collective({track, time, found->number, found->name, kind, root_process, bytes.sent, bytes.received});
}

std::optional<ArrowEnd> Peers::end_on(ProcessIndex index, std::uint32_t location, Time time) {
  if (index >= archive_.topology.processes().size()) return std::nullopt;
  const auto [place, is_new] = tracks_.try_emplace(location_identity(index, location));
  if (is_new)
    place->second = sink_.add_track({.process = process(index), .identity = place->first}, Arrival::in_order);
  return ArrowEnd{time, place->second, process(index)};
}

[[gnu::noinline]] Peers::Communicator Peers::define(OTF2_CommRef id) {
  Communicator added{archive_.topology.peers(id, own_)};
  if (added.group == nullptr) return added;
  // One definition serves the COMM_SELF of every process.
  added.number = added.group->is_self ? (std::uint64_t{own_} + 1) << 32 | id : id;
  const std::string_view name = archive_.definitions.name_in(archive_.definitions.communicators, id);
  if (!name.empty()) {
    added.name = sink_.text(name);
  } else if (!archive_.definitions.is_by_rankscope) {  // An export's numbers are not those of its source.
    added.name = sink_.text(fmt::format("communicator {}", id));
  }
  return added;
}

const Peers::Communicator* Peers::communicator_of(OTF2_CommRef id, Problems& problems) {
  const Communicator* found = communicators_.find(id);
  if (found == nullptr) found = &communicators_.set(id, define(id));
  if (found->group != nullptr) return found;
  problems.note(Problem::undefined_communicator);
  return nullptr;
}

ProcessRef Peers::member(const Communicator& communicator, std::uint32_t rank) {
  const auto index = Topology::process_of(*communicator.group, rank, own_);
  return index ? process(*index) : ProcessRef::none;
}

ProcessRef Peers::process(ProcessIndex index) {
  if (const ProcessRef* known = processes_.find(index)) return *known;
  const Process& found = archive_.topology.processes()[index];
  return processes_.set(index, found.is_stand_in ? ProcessRef::none : sink_.shared_process(found.info));
}

}  // namespace rankscope::otf2
