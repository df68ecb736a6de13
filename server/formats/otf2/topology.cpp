#include "server/formats/otf2/topology.h"

#include <algorithm>
#include <map>

#include "server/formats/facts/facts.h"
#include "server/formats/otf2/catalogue.h"

namespace rankscope::otf2 {
namespace {

/// Trees and chains of creators are a few levels deep; a longer walk has met a cycle.
constexpr int kMostLevels = 64;

OTF2_LocationGroupRef owning_group(const Definitions& definitions, OTF2_LocationGroupRef id) {
  for (int level = 0; level < kMostLevels; ++level) {
    const auto* group = find_in(definitions.location_groups, id);
    if (group == nullptr || !definitions.location_groups.contains(group->creator)) break;
    id = group->creator;
  }
  return id;
}

/// The nearest node of the class "node", since a process may hang under a socket; else the nearest of all.
std::string_view host_name(const Definitions& definitions, OTF2_SystemTreeNodeRef id) {
  const auto* node = find_in(definitions.system_nodes, id);
  for (int level = 0; node != nullptr && level < kMostLevels; ++level) {
    if (definitions.text(node->class_name) == "node") return definitions.text(node->name);
    node = find_in(definitions.system_nodes, node->parent);
  }
  return definitions.name_in(definitions.system_nodes, id);
}

ProcessInfo process_info(const Definitions& definitions, OTF2_LocationGroupRef id) {
  ProcessInfo info{.key = std::to_string(id)};
  if (const auto* group = find_in(definitions.location_groups, id)) {
    info.name = definitions.text(group->name);
    info.host = host_name(definitions, group->node);
  }
  return info;
}

/// Whether a name only spells out the rank, as "MPI Rank 3" and "P#3" do.
bool only_repeats_rank(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem == "MPI Rank " || stem == "P#" || stem == "Process " || stem == "rank ";
}

}  // namespace

Topology::Topology(const Definitions& definitions) : definitions_(definitions) {
  gather_processes();
  assign_ranks();
  resolve_groups();
  for (Process& process : processes_) {
    const OTF2_LocationGroupRef group = process.locations.front().group;
    const std::string_view facts = definitions.facts(find_in(definitions.group_properties, group));
    process.is_stand_in = facts == kStandInFacts;
    read_facts(facts, process.info);
  }
}

void Topology::gather_processes() {
  std::map<OTF2_LocationGroupRef, std::vector<Definitions::Location>> by_group;
  for (const auto& [id, location] : definitions_.locations) {
    by_group[owning_group(definitions_, location.group)].push_back(location);
  }
  std::unordered_map<OTF2_LocationRef, ProcessIndex> owners;
  for (auto& [group, locations] : by_group) {
    std::ranges::sort(locations, {}, &Definitions::Location::id);
    for (const auto& location : locations) owners[location.id] = processes_.size();
    processes_.push_back({process_info(definitions_, group), std::move(locations)});
  }
  for (const auto& [paradigm, locations] : definitions_.ranked_locations) {
    auto& world = worlds_[paradigm];
    for (const OTF2_LocationRef location : locations) {
      const ProcessIndex* owner = find_in(owners, location);
      world.push_back(owner ? *owner : kNone);
    }
  }
}

void Topology::assign_ranks() {
  const auto* world = find_in(worlds_, OTF2_PARADIGM_MPI);
  if (world == nullptr) world = find_in(worlds_, OTF2_PARADIGM_SHMEM);
  if (world == nullptr) return;
  for (std::uint32_t rank = 0; rank < world->size(); ++rank) {
    if ((*world)[rank] == kNone) continue;
    ProcessInfo& info = processes_[(*world)[rank]].info;
    if (!info.rank) info.rank = rank;
    if (only_repeats_rank(info.name)) info.name.clear();
  }
}

void Topology::resolve_groups() {
  for (const auto& [id, source] : definitions_.groups) {
    if (source.type == OTF2_GROUP_TYPE_COMM_SELF) groups_[id].is_self = true;
    const auto* world = find_in(worlds_, source.paradigm);
    if (source.type != OTF2_GROUP_TYPE_COMM_GROUP || world == nullptr) continue;
    Group& group = groups_[id];
    if ((source.flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0) group.world = world;
    for (const std::uint64_t member : source.members) {
      group.members.push_back(member < world->size() ? (*world)[member] : kNone);
    }
  }
  for (const auto& [id, communicator] : definitions_.communicators) {
    Group* first = find_in(groups_, communicator.group);
    if (communicator.second_group == OTF2_UNDEFINED_GROUP || !first || !first->sorted_members.empty())
      continue;
    first->sorted_members = first->members;
    std::ranges::sort(first->sorted_members);
  }
}

const Topology::Group* Topology::peers(OTF2_CommRef communicator, ProcessIndex caller) const {
  const auto* found = find_in(definitions_.communicators, communicator);
  if (found == nullptr) return nullptr;
  const Group* first = find_in(groups_, found->group);
  if (found->second_group == OTF2_UNDEFINED_GROUP || first == nullptr) return first;
  const Group* second = find_in(groups_, found->second_group);
  if (first->is_self && second != nullptr)
    return std::ranges::count(second->members, caller) ? nullptr : second;
  return std::ranges::binary_search(first->sorted_members, caller) ? second : first;
}

std::optional<ProcessIndex> Topology::process_of(const Group& group, std::uint32_t rank,
                                                 ProcessIndex caller) {
  if (group.is_self) return rank == 0 ? std::optional(caller) : std::nullopt;
  const auto& ranked = group.world ? *group.world : group.members;
  if (rank >= ranked.size() || ranked[rank] == kNone) return std::nullopt;
  return ranked[rank];
}

}  // namespace rankscope::otf2
