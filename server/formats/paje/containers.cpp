#include "server/formats/paje/containers.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/ascii.h"
#include "server/formats/input/numbers.h"

namespace rankscope::paje {
namespace {

ContainerKind role_of(std::string_view type) {
  const std::string type_name = lower_case(type);
  const auto mentions = [&](std::string_view word) { return contains(type_name, word); };
  if (type_name == "host" || type_name == "node" || type_name == "machine") return ContainerKind::host;
  if (type_name == "link") return ContainerKind::network_link;
  if (mentions("thread") || mentions("worker")) return ContainerKind::thread;
  const bool process = type_name == "mpi" || type_name == "actor" || type_name.ends_with("process") ||
                       mentions("program") || mentions("rank") || mentions("java virtual machine");
  return process ? ContainerKind::process : ContainerKind::unknown;
}

/// As SMPI, Akypuera, EZTrace and StarPU name their ranks.
std::optional<std::uint32_t> number_in_rank_name(std::string_view name) {
  for (const std::string_view prefix : {"rank-", "rank_", "rank ", "rank", "P#", "program"}) {
    if (!name.starts_with(prefix)) continue;
    const auto number = parse_integer(name.substr(prefix.size()));
    if (number && *number >= 0 && *number <= INT32_MAX) return *number;
  }
  return std::nullopt;
}

bool is_process(const Container& container) {
  return container.rank || container.role == ContainerKind::process;
}

Container* owner_for(Container& container, Container& parent) {
  if (is_process(container)) return &container;
  const bool joins_parent =
      is_process(*parent.owner) || (container.role == ContainerKind::thread && parent.index != 0);
  return joins_parent && container.role != ContainerKind::host ? parent.owner : &container;
}

}  // namespace

ContainerTree::ContainerTree(TraceSink& sink, std::size_t file) : sink_(sink), file_(file) {
  Container& root = containers_.add({}, "0");
  root.owner = &root;
}

void ContainerTree::create(std::string_view alias, std::string_view name, const Type& type,
                           Container& parent) {
  Container& container = containers_.add(alias, name);
  container.role = role_of(type.name);
  const auto number = number_in_rank_name(name);
  if (number && *number >= first_rank_.value_or(0)) container.rank = *number - first_rank_.value_or(0);
  smpi_ |= type.name == "MPI" && name.starts_with("rank-");
  container.owner = owner_for(container, parent);
  container.host = container.role == ContainerKind::host ? &container : parent.host;
  parent.children.push_back(&container);
}

void ContainerTree::destroy(Container& container, Time time) {
  for (std::vector<Container*> pending{&container}; !pending.empty();) {
    Container& next = *pending.back();
    pending.pop_back();
    if (next.destroyed) continue;
    next.destroyed = time;
    next.first_track.close(sink_, time);
    for (auto& [type, track] : next.more_tracks) track.close(sink_, time);
    name_tracks(next);
    pending.insert(pending.end(), next.children.begin(), next.children.end());
  }
}

void ContainerTree::find_first_rank() {
  const auto has_rank = [&](std::uint32_t rank) {
    return std::ranges::any_of(containers_.all(), [&](const Container& each) { return each.rank == rank; });
  };
  first_rank_ = smpi_ && !has_rank(0) && has_rank(1) ? 1 : 0;
  for (Container& container : containers_.all()) {
    if (!container.rank) continue;
    *container.rank -= *first_rank_;
    if (container.process != ProcessRef::none) sink_.info(container.process).rank = container.rank;
  }
}

std::uint64_t ContainerTree::finish(Time time) {
  fix_ranks();
  std::uint64_t pushed = 0;
  for (const Container& container : containers_.all()) {
    pushed += container.first_track.pushed();
    for (const auto& [type, track] : container.more_tracks) pushed += track.pushed();
  }
  destroy(containers_.all().front(), time);
  return pushed;
}

ProcessRef ContainerTree::process_of(Container& container) {
  Container& owner = *container.owner;
  if (owner.process == ProcessRef::none) {
    owner.process = sink_.add_process({.rank = owner.rank,
                                       .key = fmt::format("{} {}", file_, owner.index),
                                       .name = owner.rank ? "" : owner.name,
                                       .host = owner.host != nullptr ? owner.host->name : ""});
  }
  return owner.process;
}

ProcessRef ContainerTree::process_if_any(Container& container) {
  return container.owner->rank ? process_of(container) : container.owner->process;
}

void ContainerTree::add_track(Container& container, StateTrack& track) {
  // Threads come first, so that one of them counts as the main one.
  const std::int64_t order =
      container.index + (container.role == ContainerKind::thread ? 0 : std::int64_t{1} << 32);
  const bool on_gpu = container.name.starts_with("CUDA") || container.name.starts_with("OPENCL");
  track.ref = sink_.add_track(
      {.process = process_of(container), .kind = on_gpu ? TrackKind::gpu : TrackKind::thread, .order = order},
      Arrival::in_order);
  track.is_foreign = !sink_.takes(track.ref);
}

StateTrack& ContainerTree::add_state_track(Container& container, const Type& type) {
  const bool first = container.first_track.type == nullptr;
  StateTrack& track = first ? container.first_track : container.more_tracks[type.index];
  track.type = &type;
  if (track.ref == TrackRef::none) {
    add_track(container, track);
    if (!first) sink_.info(track.ref).kind = TrackKind::other;
  }
  return track;
}

ArrowEnd ContainerTree::place(Container& container, Time time) {
  StateTrack& track = container.first_track;
  if (track.ref == TrackRef::none && !container.destroyed) add_track(container, track);
  return {time, track.ref, process_of(container)};
}

void ContainerTree::name_tracks(const Container& container) {
  const std::string own_name = container.owner == &container ? "" : container.name;
  const auto name = [&](const StateTrack& track) {
    if (track.type == nullptr) return;
    sink_.info(track.ref).name = container.more_tracks.empty() ? own_name
                                 : own_name.empty()            ? track.type->name
                                                    : fmt::format("{}: {}", own_name, track.type->name);
  };
  name(container.first_track);
  for (const auto& [type, track] : container.more_tracks) name(track);
}

}  // namespace rankscope::paje
