#include "server/formats/otf2/catalogue.h"

#include <fmt/core.h>

#include <unordered_map>

namespace rankscope::otf2 {
namespace {

class CatalogueWriter {
 public:
  CatalogueWriter(OTF2_GlobalDefWriter* writer, const Catalogue& catalogue) : out_(writer), all_(catalogue) {}

  void write(std::span<const LocationInfo> locations) {
    write_regions();
    write_processes();
    write_locations(locations);
    write_communicators();
    write_counters();
    for (std::uint32_t id = 0; const auto& attribute : all_.attributes) {
      OTF2_GlobalDefWriter_WriteAttribute(out_, id++, shared_text(attribute.name), shared_text(""),
                                          attribute.type);
    }
    for (OTF2_ParameterRef id = 0; const std::string& name : all_.parameters)
      OTF2_GlobalDefWriter_WriteParameter(out_, id++, new_text(name), OTF2_PARAMETER_TYPE_UINT64);
  }

 private:
  OTF2_StringRef new_text(const std::string& text) {
    OTF2_GlobalDefWriter_WriteString(out_, text_count_, text.c_str());
    return text_count_++;
  }

  OTF2_StringRef shared_text(const std::string& text) {
    const auto [place, is_new] = shared_texts_.try_emplace(text);
    if (is_new) place->second = new_text(text);
    return place->second;
  }

  template <class Write, class Owner>
  void write_facts(Write write_property, Owner owner, const std::string& facts) {
    if (facts.empty()) return;
    const OTF2_StringRef name = shared_text("rankscope::facts");
    write_property(out_, owner, name, OTF2_TYPE_STRING, OTF2_AttributeValue{.stringRef = new_text(facts)});
  }

  void write_regions() {
    for (OTF2_RegionRef id = 0; const auto& region : all_.regions) {
      const OTF2_StringRef name = new_text(region.name);
      const OTF2_StringRef description = shared_text(region.facts);
      const OTF2_StringRef file =
          region.source_file.empty() ? OTF2_UNDEFINED_STRING : shared_text(region.source_file);
      OTF2_GlobalDefWriter_WriteRegion(out_, id++, name, name, description, region.role, region.paradigm,
                                       OTF2_REGION_FLAG_NONE, file, region.source_line, region.source_line);
    }
    for (OTF2_CallingContextRef id = 0; const auto& context : all_.contexts) {
      OTF2_GlobalDefWriter_WriteCallingContext(out_, id++, context.region,
                                               OTF2_UNDEFINED_SOURCE_CODE_LOCATION, context.parent);
    }
    if (all_.contexts.empty()) return;
    OTF2_GlobalDefWriter_WriteInterruptGenerator(
        out_, 0, shared_text("timer"), OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -9, 1);
  }

  void write_processes() {
    const OTF2_StringRef machine = shared_text("machine");
    const OTF2_StringRef node = shared_text("node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(out_, 0, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    write_facts(OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty, 0U, all_.facts);
    std::unordered_map<std::string, OTF2_SystemTreeNodeRef> hosts;
    for (OTF2_LocationGroupRef rank = 0; const auto& process : all_.processes) {
      const auto [host, is_new] = hosts.try_emplace(process.host, hosts.size() + 1);
      if (is_new)
        OTF2_GlobalDefWriter_WriteSystemTreeNode(out_, host->second, new_text(process.host), node, 0);
      const OTF2_StringRef name =
          new_text(process.name.empty() ? fmt::format("MPI Rank {}", rank) : process.name);
      OTF2_GlobalDefWriter_WriteLocationGroup(out_, rank, name, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                              host->second, OTF2_UNDEFINED_LOCATION_GROUP);
      write_facts(OTF2_GlobalDefWriter_WriteLocationGroupProperty, rank++, process.facts);
    }
  }

  void write_locations(std::span<const LocationInfo> locations) {
    std::vector<std::uint64_t> by_rank(all_.processes.size(), OTF2_UNDEFINED_LOCATION);
    for (OTF2_LocationRef id = 0; id < locations.size(); ++id) {
      const LocationInfo& location = locations[id];
      OTF2_GlobalDefWriter_WriteLocation(out_, id, shared_text(location.name), location.type, location.events,
                                         location.process);
      write_facts(OTF2_GlobalDefWriter_WriteLocationProperty, id, location.facts);
      by_rank.at(location.process) = std::min(by_rank.at(location.process), id);
    }
    write_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, by_rank);
  }

  OTF2_GroupRef write_group(OTF2_GroupType type, const std::vector<std::uint64_t>& members) {
    OTF2_GlobalDefWriter_WriteGroup(out_, group_count_, shared_text(""), type, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, members.size(), members.data());
    return group_count_++;
  }

  void write_communicators() {
    const OTF2_GroupRef self = write_group(OTF2_GROUP_TYPE_COMM_SELF, {});
    for (OTF2_CommRef id = 0; const auto& [name, ranks] : all_.communicators) {
      const OTF2_GroupRef group = ranks.empty() ? self : write_group(OTF2_GROUP_TYPE_COMM_GROUP, ranks);
      OTF2_GlobalDefWriter_WriteComm(out_, id++, new_text(name), group, OTF2_UNDEFINED_COMM,
                                     OTF2_COMM_FLAG_NONE);
    }
  }

  void write_counters() {
    for (OTF2_MetricMemberRef id = 0; id < all_.counters.size(); ++id) {
      const auto& counter = all_.counters[id];
      const OTF2_StringRef name = shared_text(counter.name);
      const OTF2_StringRef description = counter.facts.empty() ? name : shared_text(counter.facts);
      const OTF2_MetricMode mode =
          counter.accumulated ? OTF2_METRIC_ACCUMULATED_START : OTF2_METRIC_ABSOLUTE_POINT;
      OTF2_GlobalDefWriter_WriteMetricMember(out_, id, name, description, OTF2_METRIC_TYPE_OTHER, mode,
                                             OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0,
                                             shared_text(counter.unit));
      OTF2_GlobalDefWriter_WriteMetricClass(out_, id, 1, &id, OTF2_METRIC_ASYNCHRONOUS,
                                            OTF2_RECORDER_KIND_CPU);
    }
  }

  OTF2_GlobalDefWriter* out_;
  const Catalogue& all_;
  std::unordered_map<std::string, OTF2_StringRef> shared_texts_;
  OTF2_StringRef text_count_ = 0;
  OTF2_GroupRef group_count_ = 0;
};

}  // namespace

void write_catalogue(OTF2_GlobalDefWriter* writer, const Catalogue& catalogue,
                     std::span<const LocationInfo> locations) {
  CatalogueWriter(writer, catalogue).write(locations);
}

}  // namespace rankscope::otf2
