#pragma once

#include <span>
#include <vector>

#include "server/query/subject.h"

namespace rankscope {

/// A few disjoint windows, in each of which some process waits several times longer than it otherwise does.
/// Each begins early enough to hold the cause. Only a few processes are read, since a stall holds up all.
std::vector<Interval> find_stalls(Query& query, const Subject& subject, std::span<const TrackId> tracks);

}  // namespace rankscope
