#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "server/model/call_names.h"
#include "server/store/trace.h"

namespace rankscope {

/// What the calls of a trace mean for waiting between processes.
class CallKinds {
 public:
  explicit CallKinds(const Trace& trace);
  /// This thread's instance.
  static const CallKinds& of(const Trace& trace);

  /// In a call that can wait for another process, unlike a lock or a wait for the GPU.
  bool is_remote(ContextId context) const { return (contexts_[context] & kRemote) != 0; }
  /// In a collective that nobody leaves before all have entered.
  bool is_meeting(ContextId context) const { return (contexts_[context] & kMeeting) != 0; }
  /// Whether it or one of its callees is remote.
  bool communicates(ContextId context) const { return (contexts_[context] & kCommunicates) != 0; }

  // These accept kNone.

  bool can_wait(FunctionId function) const { return has(function, kWaits); }
  /// Like MPI_Sendrecv.
  bool sends_and_receives(FunctionId function) const { return has(function, kExchanges); }
  /// Like MPI_Wait: it only ends what another call has started.
  bool completes(FunctionId function) const { return has(function, kCompletes); }
  /// Like MPI_Wait, unlike MPI_Waitall: all its time is spent on the one operation that it ends.
  bool awaits_one(FunctionId function) const { return has(function, kAwaitsOne); }

  /// PyTorch's `ProfilerStep#N`. Its own time is no work: no call is recorded while a step waits for
  /// gradients.
  bool is_step(FunctionId function) const { return has(function, kStep); }

 private:
  enum Flag : std::uint8_t {
    kRemote = 1,
    kMeeting = 2,
    kCommunicates = 4,
    kWaits = 8,
    kExchanges = 16,
    kCompletes = 32,
    kStep = 64,
    kAwaitsOne = 128
  };
  static std::uint8_t flags_of(std::string_view name, Category category);
  bool has(FunctionId function, Flag flag) const {
    return function < functions_.size() && (functions_[function] & flag) != 0;
  }

  std::vector<std::uint8_t> functions_;
  std::vector<std::uint8_t> contexts_;
};

/// When a track last left a meeting, looking back from `before.end`; `before.begin` if it did not since then.
Time last_meeting_end(const Trace& trace, TrackId track, Interval before);

}  // namespace rankscope
