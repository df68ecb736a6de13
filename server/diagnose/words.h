#pragma once

#include <string>

#include "server/diagnose/finding.h"

/// The phrases that findings share.
namespace rankscope::words {

/// "rank 3", "process 7 (loader)"; for a track without a process, the track.
std::string process(const Trace& trace, ProcessId id, TrackId track = kNone);
std::string capitalised(std::string text);
/// "ranks" or "processes", or with `one`, "rank" or "process".
std::string_view peers(const Trace& trace, bool one = false);
/// "`solve`", shortened if it is very long.
std::string function(const Trace& trace, FunctionId id);
/// "in `solve`", or "outside the recorded calls".
std::string place(const Trace& trace, FunctionId id);
/// "spends 75 % longer in `solve` than the median rank".
std::string spends_longer(Time own, Time usual, std::string_view place, std::string_view peer);

/// What happened and what it costs, as one sentence. `waits_in` may be kNone.
std::string sentence(const Trace& trace, const Finding& finding, FunctionId waits_in);

}  // namespace rankscope::words
