#include "server/analysis/call_kinds.h"

#include <initializer_list>
#include <string>

#include "common/ascii.h"
#include "server/query/query.h"

namespace rankscope {
namespace {

bool mentions(std::string_view letters, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return contains(letters, word); });
}

}  // namespace

std::uint8_t CallKinds::flags_of(std::string_view name, Category category) {
  if (!is_waiting(category)) return name.starts_with(kProfilerStep) ? kStep : 0;
  const std::string letters = letters_of(name.substr(0, name.find('(')));
  const bool remote =
      category == Category::communication || mentions(letters, {"mpi", "ccl", "gloo", "shmem", "action"});
  const bool meets =
      remote && operation_in(name).dependence == Dependence::all_on_all && !mentions(letters, {"mpii"});
  const std::string call = mpi_call_of(name);
  return kWaits | (call == "wait" || call == "waitany" ? kAwaitsOne : 0) | (remote ? kRemote : 0) |
         (meets ? kMeeting : 0) | (mentions(letters, {"sendrecv"}) ? kExchanges : 0) |
         (mentions(letters, {"wait", "test"}) ? kCompletes : 0);
}

CallKinds::CallKinds(const Trace& trace)
    : functions_(trace.functions().size()), contexts_(trace.tree().size()) {
  for (FunctionId function = 0; function < functions_.size(); ++function)
    functions_[function] = flags_of(trace.function_name(function), trace.category(function));
  const CallTree& tree = trace.tree();
  for (ContextId context = 1; context < tree.size(); ++context) {
    const ContextId parent = tree.parent(context);
    contexts_[context] = tree.waiting(parent) ? contexts_[parent] : functions_[tree.function(context)];
  }
  for (ContextId context = tree.size() - 1; context > kIdle; --context) {
    if (is_remote(context)) contexts_[context] |= kCommunicates;
    if (communicates(context)) contexts_[tree.parent(context)] |= kCommunicates;
  }
}

const CallKinds& CallKinds::of(const Trace& trace) { return thread_scratch<CallKinds>(trace, trace); }

Time last_meeting_end(const Trace& trace, TrackId track, Interval before) {
  const CallKinds& kinds = CallKinds::of(trace);
  const StepSource steps = trace.steps(track);
  StepBlock decoded;
  for (std::uint64_t block = steps.blocks_before(before.end + 1); block-- > 0;) {
    steps.decode(block, decoded);
    for (std::uint32_t step = decoded.size; step-- > 0;) {
      const Time time = decoded.times[step];
      if (time <= before.begin) return before.begin;
      if (time <= before.end && kinds.is_meeting(decoded.before(step)) &&
          !kinds.is_meeting(decoded.contexts[step]))
        return time;
    }
  }
  return before.begin;
}

}  // namespace rankscope
