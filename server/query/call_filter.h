#pragma once

#include "server/store/trace.h"

namespace rankscope {

/// Tells whether an end of a message or flow lies in one call, or in its callees. Times alone cannot: at the
/// instant of a send of no length, the call before it ends and the next begins.
class CallFilter {
 public:
  /// Throws unless the trace has the track and the context, and the times are valid.
  CallFilter(const Trace& trace, TrackId track, ContextId context, Interval time);

  bool sends(const Message& message) const { return holds(message.from, false); }
  /// A message arrives as its call ends, but the effect of a flow begins with it.
  bool receives(const Message& message) const { return holds(message.to, message.kind != ArrowKind::flow); }

 private:
  bool holds(const MessageEnd& end, bool ends_its_call) const;

  const Trace& trace_;
  TrackId track_;
  ContextId context_;
  Interval time_;
};

}  // namespace rankscope
