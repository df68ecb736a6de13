#pragma once

#include "server/import/arrow_router.h"
#include "server/import/external_sorter.h"

namespace rankscope {

/// Joins the host calls of a part to the GPU work that has their correlation id. Not thread-safe.
class LaunchJoiner {
 public:
  struct End {
    std::uint64_t correlation = 0;
    bool is_work = false;
    bool is_bare = false;       ///< Only its place is known, and not its call.
    bool expects_work = false;  ///< A call that exists to start kernels.
    std::uint32_t label = kNone;
    MessageEnd end;

    std::int64_t sort_key() const { return static_cast<std::int64_t>(correlation); }
    bool operator<(const End& other) const {
      if (correlation != other.correlation) return sort_key() < other.sort_key();
      return std::tie(is_work, is_bare, end.time, other.end.call_end, end, label) <
             std::tie(other.is_work, other.is_bare, other.end.time, end.call_end, other.end, other.label);
    }
  };

  LaunchJoiner(ArrowRouter& arrows, WarningLog& warnings, const SortSpace& space)
      : arrows_(arrows), warnings_(warnings), ends_(space) {}

  void add(const End& end);
  void end_part();

 private:
  ArrowRouter& arrows_;
  WarningLog& warnings_;
  ExternalSorter<End> ends_;
  std::optional<End> latest_;  ///< Not yet in `ends_`.
};

}  // namespace rankscope
