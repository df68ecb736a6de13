#pragma once

#include <span>
#include <vector>

#include "server/formats/otf2/definitions.h"
#include "server/formats/otf2/problems.h"
#include "server/model/sink.h"

namespace rankscope::otf2 {

/// Turns the Metric events of one location into counters.
class Metrics {
 public:
  /// `owner` gives the process, track and scope of each counter, unless its definition has a scope.
  Metrics(const Definitions& definitions, CounterInfo owner, TraceSink& sink)
      : definitions_(definitions), owner_(std::move(owner)), sink_(sink) {}

  void record(Time time, OTF2_MetricRef metric, std::span<const OTF2_Type> types,
              const OTF2_MetricValue* values, Problems& problems);
  /// Corrects counters that are declared as accumulated but often fall, as some power readings are.
  void finish();

 private:
  struct Counter {
    CounterRef ref;
    double scale;
    bool gives_changes;
    bool is_of_past;  ///< A value is of the interval that ends with it,
    bool is_of_next;  ///< or it is the change in the interval that begins with it.
    std::optional<Time> previous_time;
    double latest = 0;
    std::uint64_t values = 0;
    std::uint64_t falls = 0;
  };

  /// None if anything about the metric is undefined.
  std::vector<Counter> add_counters(OTF2_MetricRef metric);

  const Definitions& definitions_;
  CounterInfo owner_;
  TraceSink& sink_;
  Definitions::Table<std::vector<Counter>> counters_;
};

}  // namespace rankscope::otf2
