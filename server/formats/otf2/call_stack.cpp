#include "server/formats/otf2/call_stack.h"

#include <algorithm>

namespace rankscope::otf2 {

[[gnu::noinline]] std::size_t CallStack::leave_out_of_turn(OTF2_RegionRef region, Problems& problems) {
  if (const auto outer = std::find(open_.rbegin(), open_.rend(), region); outer != open_.rend()) {
    if (outer != open_.rbegin() + 1 || !outlives_caller(open_.back()))
      problems.note(Problem::leave_of_outer_call);
    for (auto inner = open_.rbegin(); inner != outer; ++inner) ++ended_early_[*inner];
    const std::size_t ended = outer - open_.rbegin() + 1;
    open_.resize(open_.size() - ended);
    return ended;
  }
  if (std::uint64_t* awaited = find_in(ended_early_, region); awaited != nullptr && *awaited > 0) {
    if (!outlives_caller(region)) problems.note(Problem::leave_of_closed_call);
    --*awaited;
    return 0;
  }
  if (open_.empty()) {
    problems.note(Problem::leave_without_enter);
    return 0;
  }
  problems.note(Problem::leave_of_other_region);
  open_.pop_back();
  return 1;
}

bool CallStack::outlives_caller(OTF2_RegionRef region) const {
  return definitions_.name_in(definitions_.regions, region) == kEztraceRegion;
}

}  // namespace rankscope::otf2
