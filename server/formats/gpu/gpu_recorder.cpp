#include "server/formats/gpu/gpu_recorder.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "common/ascii.h"

namespace rankscope {
namespace {

/// Frameworks wrap a launch in a few calls, such as c10d::allreduce_, record_param_comms and nccl:all_reduce.
constexpr int kMostWrappers = 8;

bool is_transfer(std::optional<Role> role) { return role == Role::start_send || role == Role::start_receive; }

KnownEnd begin_of(const GpuTraceCall& call) {
  return {{call.time.begin, call.track}, call.time, call.function};
}

/// NCCL runs these with the kernel of its sends and receives.
bool is_exchange(CollectiveKind kind) {
  return kind == CollectiveKind::alltoall || kind == CollectiveKind::alltoallv ||
         kind == CollectiveKind::gather || kind == CollectiveKind::scatter;
}

}  // namespace

void CommunicationFacts::name_operation(std::string_view operation) {
  kind = collective_kind_in(operation);
  const std::string letters = letters_of(operation);
  if (kind != CollectiveKind::other) role = Role::collective;
  if (letters == "send") role = Role::start_send;
  if (letters == "recv") role = Role::start_receive;
}

void GpuRecorder::add_host_call(const GpuTraceCall& call, std::string_view name,
                                const CommunicationFacts& facts) {
  if (call.correlation) {
    sink_.launch(*call.correlation, begin_of(call), TextRef::none);
    if (call.meaning.role == Role::launch &&
        (!wanted_launches_ || std::ranges::binary_search(*wanted_launches_, *call.correlation)))
      launches_.push_back({static_cast<std::uint32_t>(*call.correlation), call.track, call.time.begin});
  }
  if (!communicates(call.meaning)) return;
  Communication added{call, facts, name.starts_with("gloo") ? Library::gloo : Library::mpi};
  if (!facts.role && call.meaning.collective != CollectiveKind::other) {
    added.facts.role = Role::collective;
    added.facts.kind = call.meaning.collective;
  }
  if (!facts.role && is_transfer(call.meaning.role)) added.facts.role = call.meaning.role;
  // A batch of sends and receives is one kernel, and no collective.
  if (!added.facts.role && contains(name, "coalesced")) added.facts.role = Role::exchange;
  if (is_collective_call(call.meaning)) return carriers_.push_back(added);
  if (added.facts.role) requests_.push_back(added);
}

void GpuRecorder::add_gpu_work(const GpuTraceCall& work, std::string_view name,
                               const CommunicationFacts& facts) {
  if (work.correlation) sink_.launched_work(*work.correlation, begin_of(work));
  if (work.meaning.gpu_role != Role::communication_kernel) return;
  carriers_.push_back({work, facts, contains(lower_case(name), "ccl") ? Library::nccl : Library::custom});
}

void GpuRecorder::end_gpu_work() {
  std::vector<std::uint64_t>& wanted = wanted_launches_.emplace();
  for (const Communication& carrier : carriers_) {
    if (carrier.call.correlation) wanted.push_back(*carrier.call.correlation);
  }
  std::ranges::sort(wanted);
}

void GpuRecorder::ask_launching_calls(Communication& kernel) const {
  if (!kernel.call.correlation || kernel.facts.role) return;
  const auto launch = std::ranges::lower_bound(
      launches_, static_cast<std::uint32_t>(*kernel.call.correlation), {}, &Launch::correlation);
  if (launch == launches_.end() ||
      launch->correlation != static_cast<std::uint32_t>(*kernel.call.correlation))
    return;
  auto request =
      std::ranges::upper_bound(requests_, std::pair(launch->track, launch->time), {},
                               [](auto& one) { return std::pair(one.call.track, one.call.time.begin); });
  // From the innermost outwards. The first names the operation, and any may name the group.
  for (int seen = 0; seen < kMostWrappers && request != requests_.begin(); ++seen) {
    const auto& [call, facts, library] = *--request;
    if (call.track != launch->track) break;
    if (call.time.end <= launch->time) continue;
    if (!kernel.facts.role || (!kernel.facts.group && facts.group)) kernel.facts = facts;
  }
}

CollectiveKind GpuRecorder::usual_exchange() const {
  std::optional<CollectiveKind> usual;
  for (const Communication& request : requests_) {
    if (request.facts.role == Role::collective && !is_exchange(request.facts.kind)) continue;
    if (usual.value_or(request.facts.kind) != request.facts.kind) return CollectiveKind::other;
    usual = request.facts.kind;
  }
  return usual.value_or(CollectiveKind::other);
}

void GpuRecorder::finish(const GpuProcess& process) {
  if (carriers_.empty()) return;
  const auto place = [](Launch one) { return std::pair(one.correlation, one.time); };
  if (!std::ranges::is_sorted(launches_, {}, place)) std::ranges::sort(launches_, {}, place);
  std::ranges::stable_sort(requests_, {}, [](const Communication& one) {
    return std::tuple(one.call.track, one.call.time.begin, -one.call.time.end);
  });
  const CollectiveKind exchange = usual_exchange();
  std::uint64_t serial = 0;
  std::uint64_t unknown = 0;
  for (Communication& carrier : carriers_) {
    ask_launching_calls(carrier);
    CommunicationFacts& facts = carrier.facts;
    if (!facts.role) {
      const CollectiveKind named = carrier.call.meaning.collective;
      facts.kind = named == CollectiveKind::other ? exchange : named;
    }
    if (is_transfer(facts.role) && facts.peer) {
      report_transfer(carrier, process, serial++);
    } else if (facts.kind != CollectiveKind::other) {
      report_collective(carrier, process);
    } else {
      ++unknown;
    }
  }
  sink_.warn("unmatched_kernel",
             "a communication kernel names neither its collective nor its peer, so it is paired with none",
             unknown);
}

void GpuRecorder::report_collective(const Communication& member, const GpuProcess& process) {
  constexpr std::array<std::string_view, 4> kLibraryNames = {"nccl", "gloo", "custom", ""};
  const auto& [call, facts, library] = member;
  const std::string_view library_name = kLibraryNames.at(static_cast<std::size_t>(library));
  CollectiveCall share{.track = call.track,
                       .time = call.time,
                       .kind = facts.kind,
                       .bytes_sent = facts.bytes_sent,
                       .bytes_received = facts.bytes_received,
                       .function = call.function,
                       .grouping = Grouping::presumed};
  if (facts.group) {
    share.communicator = *facts.group;
    share.communicator_name = facts.group_name;
    share.sequence = facts.sequence;
    share.grouping = Grouping::declared;
  } else if (library != Library::mpi) {
    share.communicator = link_key(library_name, static_cast<std::uint64_t>(facts.kind)).low;
    share.communicator_name = sink_.text(library_name);
    share.grouping = process.has_one_group ? Grouping::declared : Grouping::unknown;
  }
  sink_.collective(share);
}

void GpuRecorder::report_transfer(const Communication& end, const GpuProcess& process, std::uint64_t serial) {
  const auto& [call, facts, library] = end;
  const ProcessRef peer = sink_.shared_process({.rank = facts.peer});
  const Posting posting{call.time.begin, serial};
  const std::uint64_t group = facts.group.value_or(0);
  if (facts.role == Role::start_send) {
    sink_.send_in_call({process.process, peer, group, kNoTag}, posting, begin_of(call), facts.bytes_sent);
  } else {
    sink_.receive_in_call({peer, process.process, group, kNoTag}, posting,
                          {{call.time.end, call.track}, call.time, call.function},
                          facts.bytes_received > 0 ? std::optional(facts.bytes_received) : std::nullopt);
  }
}

}  // namespace rankscope
