#pragma once

#include "server/import/arrow_router.h"
#include "server/import/external_sorter.h"

namespace rankscope {

/// Makes arrows of the steps of a part's flows. Not thread-safe.
class FlowJoiner {
 public:
  struct Step {
    LinkKey key;
    ArrowEnd place;
    std::uint64_t serial = 0;
    FlowStep does = FlowStep::passes;

    std::int64_t sort_key() const { return hash_of(key); }
    /// A branch may leave at the instant at which its flow starts.
    auto order() const { return std::tuple(sort_key(), key, place.time, does == FlowStep::branches, serial); }
    bool operator<(const Step& other) const { return order() < other.order(); }
  };

  FlowJoiner(ArrowRouter& arrows, WarningLog& warnings, const SortSpace& space)
      : arrows_(arrows), warnings_(warnings), steps_(space) {}

  void add(const Step& step) { steps_.add(step); }
  void end_part();

 private:
  ArrowRouter& arrows_;
  WarningLog& warnings_;
  ExternalSorter<Step> steps_;
};

}  // namespace rankscope
