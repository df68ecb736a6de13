#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "server/formats/otf2/library.h"
#include "server/model/byte_counting.h"

namespace rankscope::otf2 {

/// An archive's global definitions as they are written: ids are sparse, and any reference may lead nowhere.
struct Definitions {
  struct SystemNode {
    OTF2_StringRef name;
    OTF2_StringRef class_name;
    OTF2_SystemTreeNodeRef parent;
  };
  struct LocationGroup {
    OTF2_StringRef name;
    OTF2_SystemTreeNodeRef node;
    OTF2_LocationGroupRef creator;  ///< Of an accelerator's group; else undefined.
  };
  struct Location {
    OTF2_LocationRef id;
    OTF2_StringRef name;
    OTF2_LocationType type;
    OTF2_LocationGroupRef group;
  };
  struct Region {
    OTF2_StringRef name;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    OTF2_StringRef source_file;
    std::uint32_t source_line;
    OTF2_StringRef description;
  };
  struct Group {
    OTF2_StringRef name;
    OTF2_GroupType type;
    OTF2_Paradigm paradigm;
    OTF2_GroupFlag flags;
    std::vector<std::uint64_t> members;
  };
  struct Communicator {
    OTF2_StringRef name;
    OTF2_GroupRef group;
    OTF2_GroupRef second_group = OTF2_UNDEFINED_GROUP;  ///< Of an intercommunicator.
  };
  struct CallingContext {
    OTF2_RegionRef region;
    OTF2_CallingContextRef parent;
  };
  struct SourceLine {
    OTF2_StringRef file;
    std::uint32_t line;
  };
  struct MetricMember {
    OTF2_StringRef name;
    OTF2_StringRef unit;
    OTF2_MetricMode mode;
    double scale;
    OTF2_StringRef description;
  };
  struct MetricInstance {
    OTF2_MetricRef metric_class;
    OTF2_MetricScope scope_type;
    std::uint64_t scope;
  };

  template <class Value>
  using Table = std::unordered_map<std::uint32_t, Value>;

  std::uint64_t ticks_per_second = 0;
  std::uint64_t origin_ticks = 0;
  Table<std::string> strings;
  Table<OTF2_StringRef> attribute_names;
  Table<OTF2_StringRef> parameter_names;
  Table<SystemNode> system_nodes;
  Table<LocationGroup> location_groups;
  std::unordered_map<OTF2_LocationRef, Location> locations;
  Table<Region> regions;
  Table<Group> groups;
  /// The locations of each paradigm by rank. EZTrace gives such a list the id of another group.
  Table<std::vector<OTF2_LocationRef>> ranked_locations;
  Table<Communicator> communicators;
  Table<CallingContext> calling_contexts;
  Table<SourceLine> source_lines;
  Table<MetricMember> metric_members;
  Table<std::vector<OTF2_MetricMemberRef>> metric_classes;
  Table<MetricInstance> metric_instances;
  /// The latest text among the properties of each. The first is of the system tree.
  OTF2_StringRef system_property = OTF2_UNDEFINED_STRING;
  Table<OTF2_StringRef> group_properties;
  std::unordered_map<OTF2_LocationRef, OTF2_StringRef> location_properties;
  bool is_by_rankscope = false;
  ByteCounting byte_counting = ByteCounting::each_peer;
  /// Why some definitions are missing; empty if none is.
  std::string damage;

  /// Empty if undefined.
  std::string_view text(OTF2_StringRef id) const;
  /// Our exports keep their facts in descriptions and properties. Empty for null, and for other writers.
  std::string_view facts(const OTF2_StringRef* id) const { return is_by_rankscope && id ? text(*id) : ""; }
  /// The name of a definition in one of the tables above; empty if undefined.
  template <class Map>
  std::string_view name_in(const Map& table, const typename Map::key_type& id) const {
    const auto* found = find_in(table, id);
    return found ? text(found->name) : std::string_view();
  }
};

/// Reads what is intact. Throws if that lacks the clock, or damage has left no location.
Definitions read_definitions(const Anchor& anchor);

}  // namespace rankscope::otf2
