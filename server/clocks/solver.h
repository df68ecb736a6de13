#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "server/clocks/precedence.h"
#include "server/derive/clock_error.h"

namespace rankscope {

/// An error for each clock under which all the precedences hold, if such errors can be found.
///
/// Clocks are placed one by one, each between the bounds that those before it set, and then eased until no
/// bound is broken. The reference is the median clock, and those that agree with it get no error at all.
/// `spans` go by clock. `latency` is the time that the quickest exchange takes. `check` may throw.
std::vector<ClockError> solve_clocks(std::span<const Interval> spans, std::span<const Precedence> precedences,
                                     std::optional<Time> latency, const std::function<void()>& check);

/// Small offsets under which the precedences hold, for clocks that are nearly right already. All are 0 if
/// none are found.
std::vector<Time> least_offsets(std::span<const Interval> spans, std::span<const Precedence> precedences,
                                const std::function<void()>& check);

}  // namespace rankscope
