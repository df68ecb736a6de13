#include "server/formats/otf2/definitions.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "server/formats/otf2/survey.h"

namespace rankscope::otf2 {
namespace {

using std::uint32_t;
using std::uint64_t;

/// Each member function takes the fields of one kind of definition.
struct Collector {
  Definitions all;
  ExceptionRelay relay;

  void clock(uint64_t resolution, uint64_t offset, uint64_t /*length*/, uint64_t /*date*/) {
    all.ticks_per_second = resolution;
    all.origin_ticks = offset;
  }
  void string(OTF2_StringRef id, const char* text) { all.strings[id] = text; }
  void attribute(OTF2_AttributeRef id, OTF2_StringRef name, OTF2_StringRef /*description*/, OTF2_Type) {
    all.attribute_names[id] = name;
  }
  void parameter(OTF2_ParameterRef id, OTF2_StringRef name, OTF2_ParameterType) {
    all.parameter_names[id] = name;
  }
  void system_node(OTF2_SystemTreeNodeRef id, OTF2_StringRef name, OTF2_StringRef class_name,
                   OTF2_SystemTreeNodeRef parent) {
    all.system_nodes[id] = {name, class_name, parent};
  }
  void location_group(OTF2_LocationGroupRef id, OTF2_StringRef name, OTF2_LocationGroupType type,
                      OTF2_SystemTreeNodeRef node, OTF2_LocationGroupRef creator) {
    const bool is_process = type == OTF2_LOCATION_GROUP_TYPE_PROCESS;
    all.location_groups[id] = {name, node, is_process ? OTF2_UNDEFINED_LOCATION_GROUP : creator};
  }
  void location(OTF2_LocationRef id, OTF2_StringRef name, OTF2_LocationType type, uint64_t /*events*/,
                OTF2_LocationGroupRef group) {
    if (id != OTF2_UNDEFINED_LOCATION) all.locations[id] = {id, name, type, group};
  }
  void region(OTF2_RegionRef id, OTF2_StringRef name, OTF2_StringRef /*canonical_name*/,
              OTF2_StringRef description, OTF2_RegionRole role, OTF2_Paradigm paradigm, OTF2_RegionFlag,
              OTF2_StringRef file, uint32_t first_line, uint32_t /*last_line*/) {
    all.regions[id] = {name, role, paradigm, file, first_line, description};
  }
  void group(OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type, OTF2_Paradigm paradigm,
             OTF2_GroupFlag flags, uint32_t count, const uint64_t* members) {
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) {
      all.ranked_locations[paradigm].assign(members, members + count);
    } else {
      all.groups[id] = {name, type, paradigm, flags, {members, members + count}};
    }
  }
  void communicator(OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group, OTF2_CommRef /*parent*/,
                    OTF2_CommFlag) {
    all.communicators[id] = {name, group};
  }
  void intercommunicator(OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef first, OTF2_GroupRef second,
                         OTF2_CommRef /*common*/, OTF2_CommFlag) {
    all.communicators[id] = {name, first, second};
  }
  void calling_context(OTF2_CallingContextRef id, OTF2_RegionRef region, OTF2_SourceCodeLocationRef,
                       OTF2_CallingContextRef parent) {
    all.calling_contexts[id] = {region, parent};
  }
  void source_line(OTF2_SourceCodeLocationRef id, OTF2_StringRef file, uint32_t line) {
    all.source_lines[id] = {file, line};
  }
  void metric_member(OTF2_MetricMemberRef id, OTF2_StringRef name, OTF2_StringRef description,
                     OTF2_MetricType, OTF2_MetricMode mode, OTF2_Type, OTF2_Base base, std::int64_t exponent,
                     OTF2_StringRef unit) {
    const double scale = std::pow(base == OTF2_BASE_BINARY ? 2.0 : 10.0, static_cast<double>(exponent));
    all.metric_members[id] = {name, unit, mode, scale, description};
  }
  void metric_class(OTF2_MetricRef id, std::uint8_t count, const OTF2_MetricMemberRef* members,
                    OTF2_MetricOccurrence, OTF2_RecorderKind) {
    all.metric_classes[id].assign(members, members + count);
  }
  void metric_instance(OTF2_MetricRef id, OTF2_MetricRef metric_class, OTF2_LocationRef /*recorder*/,
                       OTF2_MetricScope scope_type, uint64_t scope) {
    all.metric_instances[id] = {metric_class, scope_type, scope};
  }
  void system_property(OTF2_SystemTreeNodeRef, OTF2_StringRef, OTF2_Type type, OTF2_AttributeValue value) {
    if (type == OTF2_TYPE_STRING) all.system_property = value.stringRef;
  }
  void group_property(OTF2_LocationGroupRef id, OTF2_StringRef, OTF2_Type type, OTF2_AttributeValue value) {
    if (type == OTF2_TYPE_STRING) all.group_properties[id] = value.stringRef;
  }
  void location_property(OTF2_LocationRef id, OTF2_StringRef, OTF2_Type type, OTF2_AttributeValue value) {
    if (type == OTF2_TYPE_STRING) all.location_properties[id] = value.stringRef;
  }
};

template <auto take, class... Fields>
OTF2_CallbackCode collect(void* data, Fields... fields) {
  auto& collector = *static_cast<Collector*>(data);
  return collector.relay.run([&] { (collector.*take)(fields...); });
}

void register_collector(OTF2_Reader* handle, OTF2_GlobalDefReader* reader, Collector& collector) {
  const Owned<OTF2_GlobalDefReaderCallbacks, OTF2_GlobalDefReaderCallbacks_Delete> owned(
      OTF2_GlobalDefReaderCallbacks_New());
  auto* table = owned.get();
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(table, collect<&Collector::clock>);
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(table, collect<&Collector::string>);
  OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(table, collect<&Collector::attribute>);
  OTF2_GlobalDefReaderCallbacks_SetParameterCallback(table, collect<&Collector::parameter>);
  OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(table, collect<&Collector::system_node>);
  OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(table, collect<&Collector::location_group>);
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(table, collect<&Collector::location>);
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(table, collect<&Collector::region>);
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(table, collect<&Collector::group>);
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(table, collect<&Collector::communicator>);
  OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(table, collect<&Collector::intercommunicator>);
  OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(table, collect<&Collector::calling_context>);
  OTF2_GlobalDefReaderCallbacks_SetSourceCodeLocationCallback(table, collect<&Collector::source_line>);
  OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(table, collect<&Collector::metric_member>);
  OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(table, collect<&Collector::metric_class>);
  OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(table, collect<&Collector::metric_instance>);
  OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodePropertyCallback(table,
                                                                  collect<&Collector::system_property>);
  OTF2_GlobalDefReaderCallbacks_SetLocationGroupPropertyCallback(table, collect<&Collector::group_property>);
  OTF2_GlobalDefReaderCallbacks_SetLocationPropertyCallback(table, collect<&Collector::location_property>);
  OTF2_Reader_RegisterGlobalDefCallbacks(handle, reader, table, &collector);
}

/// Refuses definitions that nothing can be shown with.
void check_usable(const Definitions& all, const std::string& path) {
  if (!all.damage.empty() && (all.ticks_per_second == 0 || all.locations.empty())) {
    fail(ErrorCode::corrupt, "{}, and the trace cannot be read without the rest; copy it again from the run",
         all.damage);
  }
  if (all.ticks_per_second == 0) {
    fail(ErrorCode::corrupt, "{} gives no clock rate, so its times have no meaning; record the trace again",
         path);
  }
}

ByteCounting byte_counting_of(const Definitions& all) {
  if (all.is_by_rankscope) return ByteCounting::buffers;
  const bool is_by_eztrace = std::ranges::any_of(
      all.regions, [&](const auto& region) { return all.text(region.second.name) == kEztraceRegion; });
  return is_by_eztrace ? ByteCounting::arguments : ByteCounting::each_peer;
}

}  // namespace

std::string_view Definitions::text(OTF2_StringRef id) const {
  const std::string* found = find_in(strings, id);
  return found ? *found : std::string_view();
}

Definitions read_definitions(const Anchor& anchor) {
  const ReaderHandle handle = open_handle(anchor);
  const std::string path = anchor.global_definitions();
  const Survey file = survey(path, FileKind::definitions, anchor.definition_chunk_size);
  Collector collector;
  if (file.damage_at)
    collector.all.damage = fmt::format("{} is cut or damaged at byte {}", path, *file.damage_at);
  if (file.records > 0) {
    OTF2_GlobalDefReader* reader = OTF2_Reader_GetGlobalDefReader(handle.get());
    if (reader == nullptr) fail(ErrorCode::system, "libotf2 cannot read {} ({})", path, take_library_error());
    register_collector(handle.get(), reader, collector);
    uint64_t read = 0;
    const auto status = OTF2_Reader_ReadGlobalDefinitions(handle.get(), reader, file.records, &read);
    collector.relay.rethrow();
    if (status != OTF2_SUCCESS) {
      collector.all.damage = fmt::format("{} is damaged in definition {}", path, read + 1);
    }
  }
  check_usable(collector.all, path);
  collector.all.is_by_rankscope = anchor.creator.starts_with("rankscope ");
  collector.all.byte_counting = byte_counting_of(collector.all);
  return std::move(collector.all);
}

}  // namespace rankscope::otf2
