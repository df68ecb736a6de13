#pragma once

#include <cstddef>
#include <vector>

#include "server/formats/otf2/definitions.h"
#include "server/formats/otf2/problems.h"

namespace rankscope::otf2 {

/// The open regions of one location. It decides what a Leave means where real archives break the nesting.
class CallStack {
 public:
  explicit CallStack(const Definitions& definitions) : definitions_(definitions) {}

  void enter(OTF2_RegionRef region) { open_.push_back(region); }

  /// How many calls end.
  std::size_t leave(OTF2_RegionRef region, Problems& problems) {
    if (open_.empty() || open_.back() != region) [[unlikely]] {
      return leave_out_of_turn(region, problems);
    }
    open_.pop_back();
    return 1;
  }

 private:
  std::size_t leave_out_of_turn(OTF2_RegionRef region, Problems& problems);
  /// EZTrace always leaves this region just after its caller, so that is no damage to warn of.
  bool outlives_caller(OTF2_RegionRef region) const;

  const Definitions& definitions_;
  std::vector<OTF2_RegionRef> open_;
  /// How many calls of each region were ended by their caller's Leave, and have yet to meet their own.
  Definitions::Table<std::uint64_t> ended_early_;
};

}  // namespace rankscope::otf2
