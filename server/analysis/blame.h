#pragma once

#include <span>
#include <vector>

#include "server/store/totals.h"
#include "server/store/trace.h"

namespace rankscope {

/// What was spent in each context, sorted by context. An entry for kIdle is work that was not recorded.
using Times = std::vector<ContextTotal>;

/// The sum of a profile.
Time total_time(std::span<const ContextTotal> times);

/// Adds what is missing to `length` as unrecorded work.
void fill_gaps(Times& times, Time length);

/// Work that can be blamed.
struct Work {
  FunctionId function = kNone;  ///< kNone: outside all recorded calls.
  bool with_callees = false;

  auto operator<=>(const Work&) const = default;
};

/// What a profile spends on it, waiting apart.
Time time_in(const CallTree& tree, std::span<const ContextTotal> times, Work work);

struct Excess {
  Work work;
  Time time = 0;
};

/// The work on which `own` spends more than `usual`: at most `most` separate functions, greatest excess
/// first.
///
/// It looks for the function that a programmer would name. One that communicates or fills both profiles, like
/// `main`, is only a frame, and answers for its own time alone. Of the others the one with the greatest
/// excess is taken, and then its callee for as long as that holds nearly all of the excess or is slowed far
/// more.
std::vector<Excess> blame(const Trace& trace, std::span<const ContextTotal> own,
                          std::span<const ContextTotal> usual, std::size_t most);

}  // namespace rankscope
