#pragma once

#include "server/store/trace.h"

namespace rankscope {

/// In a call that can wait for another process, unlike a lock or a wait for the GPU.
inline bool is_remote(const CallTree& tree, ContextId context) {
  return involves_other_processes(tree.role(context, Side::host));
}

/// When a track last left a collective that nobody leaves before all have entered, looking back from
/// `before.end`; `before.begin` if it did not since then.
Time last_meeting_end(const Trace& trace, TrackId track, Interval before);

}  // namespace rankscope
