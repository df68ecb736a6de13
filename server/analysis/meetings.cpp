#include "server/analysis/meetings.h"

namespace rankscope {

Time last_meeting_end(const Trace& trace, TrackId track, Interval before) {
  const auto is_meeting = [&](ContextId context) {
    const Meaning call = trace.meaning(trace.tree().role_function(context));
    return awaiting_in(plain_kind(call.collective)) == Awaiting::all_for_all &&
           (is_collective_call(call) || call.gpu_role == Role::communication_kernel);
  };
  const StepSource steps = trace.steps(track);
  StepBlock decoded;
  for (std::uint64_t block = steps.blocks_before(before.end + 1); block-- > 0;) {
    steps.decode(block, decoded);
    for (std::uint32_t step = decoded.size; step-- > 0;) {
      const Time time = decoded.times[step];
      if (time <= before.begin) return before.begin;
      if (time <= before.end && is_meeting(decoded.before(step)) && !is_meeting(decoded.contexts[step]))
        return time;
    }
  }
  return before.begin;
}

}  // namespace rankscope
