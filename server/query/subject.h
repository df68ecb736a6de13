#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "common/arithmetic.h"
#include "common/intervals.h"
#include "server/query/scoped_totals.h"
#include "server/query/selection.h"

/// Small questions about where and when, which all analyses ask.
namespace rankscope {

/// The part of a trace that an analysis is about. Packable.
struct Subject {
  TimeScope time;
  PlaceFilter places;

  auto fields() { return std::tie(time, places); }
};

/// Throws if the pattern is not empty and matches nothing.
FunctionSet matching_functions(Query& query, const pb::Pattern& pattern);

/// The part of `window` between a track's first step and its last.
inline Interval life_in(const Trace& trace, TrackId track, Interval window) {
  return overlap_of({trace.layout(track).begin, trace.layout(track).end}, window);
}

/// The selected tracks that are threads or streams, by number.
std::vector<TrackId> executing_tracks(const Query& query, const pb::Selection& selection);

/// The first track of each process among `tracks`, which must be sorted.
std::vector<TrackId> first_of_each_process(const Trace& trace, std::span<const TrackId> tracks);

/// Null for kNone.
inline std::optional<std::string_view> function_or_null(const Trace& trace, FunctionId function) {
  return function == kNone ? std::nullopt : std::optional(trace.function_name(function));
}

template <class T>
std::optional<T> only_if(bool condition, T value) {
  return condition ? std::optional(value) : std::nullopt;
}

/// How many of `count` things go in each of at most `bins` bins. With 0 bins each has its own.
inline std::uint64_t per_bin(std::uint64_t count, std::uint32_t bins) {
  return bins == 0 || count == 0 ? 1 : (count + bins - 1) / bins;
}

}  // namespace rankscope
