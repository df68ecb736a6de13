#include "server/analysis/call_kinds.h"

#include <cctype>
#include <initializer_list>
#include <string>

#include "server/query/query.h"

namespace rankscope {
namespace {

/// In lower case, and without a list of parameters.
std::string letters_of(std::string_view name) {
  std::string letters;
  for (const unsigned char c : name.substr(0, name.find('('))) {
    if (std::isalpha(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

bool mentions(std::string_view letters, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return letters.find(word) != std::string_view::npos; });
}

}  // namespace

Dependence dependence_of(std::string_view name) {
  const std::string letters = letters_of(name);
  if (mentions(letters, {"barrier", "allreduce", "allgather", "alltoall", "reducescatter"}))
    return Dependence::all_on_all;
  if (mentions(letters, {"bcast", "broadcast", "scatter"})) return Dependence::all_on_root;
  return mentions(letters, {"reduce", "gather"}) ? Dependence::root_on_all : Dependence::none;
}

std::uint8_t CallKinds::flags_of(std::string_view name, Category category) {
  if (!is_waiting(category)) return name.starts_with(kProfilerStep) ? kStep : 0;
  const std::string letters = letters_of(name);
  const bool remote =
      category == Category::communication || mentions(letters, {"mpi", "ccl", "gloo", "shmem", "action"});
  const bool meets = remote && dependence_of(name) == Dependence::all_on_all && !mentions(letters, {"mpii"});
  return kWaits | (remote ? kRemote : 0) | (meets ? kMeeting : 0) |
         (mentions(letters, {"sendrecv"}) ? kExchanges : 0) |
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
