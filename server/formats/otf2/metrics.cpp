#include "server/formats/otf2/metrics.h"

#include <utility>

#include "server/formats/facts/facts.h"

namespace rankscope::otf2 {
namespace {

std::string_view scope_name(const Definitions& all, const Definitions::MetricInstance& instance) {
  switch (instance.scope_type) {
    case OTF2_SCOPE_LOCATION:
      return all.name_in(all.locations, instance.scope);
    case OTF2_SCOPE_LOCATION_GROUP:
      return all.name_in(all.location_groups, instance.scope);
    case OTF2_SCOPE_SYSTEM_TREE_NODE:
      return all.name_in(all.system_nodes, instance.scope);
    case OTF2_SCOPE_GROUP:
      return all.name_in(all.groups, instance.scope);
    default:
      return {};
  }
}

double metric_number(OTF2_Type type, OTF2_MetricValue value) {
  if (type == OTF2_TYPE_DOUBLE) return value.floating_point;
  if (type == OTF2_TYPE_INT64) return static_cast<double>(value.signed_int);
  return static_cast<double>(value.unsigned_int);
}

}  // namespace

void Metrics::record(Time time, OTF2_MetricRef metric, std::span<const OTF2_Type> types,
                     const OTF2_MetricValue* values, Problems& problems) {
  const auto [place, is_new] = counters_.try_emplace(metric);
  if (is_new) place->second = add_counters(metric);
  std::vector<Counter>& counters = place->second;
  if (counters.size() != types.size()) return problems.note(Problem::undefined_metric);
  for (std::size_t i = 0; i < counters.size(); ++i) {
    Counter& counter = counters[i];
    const double value = metric_number(types[i], values[i]) * counter.scale;
    const std::optional<Time> previous = std::exchange(counter.previous_time, time);
    if (counter.gives_changes) {
      sink_.add_to_counter(counter.ref, time,
                           counter.is_of_next ? std::exchange(counter.latest, value) : value);
      continue;
    }
    if (counter.is_of_past) {
      // The first value has no known interval, and nothing is known after the last.
      if (previous && *previous < time) sink_.set_counter(counter.ref, *previous, value);
      sink_.info(counter.ref).end = time;
    }
    sink_.set_counter(counter.ref, time, value);
    ++counter.values;
    if (value < std::exchange(counter.latest, value)) ++counter.falls;
  }
}

void Metrics::finish() {
  if (definitions_.is_by_rankscope) return;
  constexpr std::uint64_t kFewestValuesPerReset = 50;
  for (const auto& [metric, counters] : counters_) {
    for (const Counter& counter : counters) {
      if (counter.falls > 1 + counter.values / kFewestValuesPerReset)
        sink_.info(counter.ref).accumulated = false;
    }
  }
}

std::vector<Metrics::Counter> Metrics::add_counters(OTF2_MetricRef metric) {
  CounterInfo info = owner_;
  if (const auto* instance = find_in(definitions_.metric_instances, metric)) {
    if (const auto scope = scope_name(definitions_, *instance); !scope.empty()) info.scope = scope;
    metric = instance->metric_class;
  }
  const auto* members = find_in(definitions_.metric_classes, metric);
  if (members == nullptr) return {};
  std::vector<Counter> counters;
  for (const OTF2_MetricMemberRef id : *members) {
    const auto* member = find_in(definitions_.metric_members, id);
    if (member == nullptr) return {};
    info.name = definitions_.text(member->name);
    info.unit = definitions_.text(member->unit);
    info.accumulated = (member->mode & OTF2_METRIC_VALUE_MASK) == OTF2_METRIC_VALUE_ACCUMULATED;
    read_facts(definitions_.facts(&member->description), info);
    const bool gives_changes =
        member->mode == OTF2_METRIC_ACCUMULATED_LAST || member->mode == OTF2_METRIC_ACCUMULATED_NEXT;
    counters.push_back({sink_.add_counter(info), member->scale, gives_changes,
                        (member->mode & OTF2_METRIC_TIMING_MASK) == OTF2_METRIC_TIMING_LAST,
                        member->mode == OTF2_METRIC_ACCUMULATED_NEXT});
  }
  return counters;
}

}  // namespace rankscope::otf2
