#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/query/query.h"

namespace rankscope {

namespace pb {
class Window;
}

/// An absent end is unbounded. Throws if the window is reversed.
Interval window_of(const pb::Window& window);
/// An absent end is that of `whole`, whose last instant is included. The result is never empty.
Interval bounded_window_of(const pb::Window& window, Interval whole);

/// Keeps the last few lists that took sorting or matching names, since a viewer asks for page after page of
/// them. Thread-safe.
class SelectionCache {
 public:
  explicit SelectionCache(const Trace& trace) : trace_(trace) {}

  /// Throws if the selection names only tracks, or only processes, that do not exist.
  std::vector<TrackId> tracks(const pb::Selection& selection);

 private:
  using List = std::shared_ptr<const std::vector<TrackId>>;
  List whole_list(const pb::Selection& selection);

  const Trace& trace_;
  std::mutex mutex_;
  std::list<std::pair<std::string, List>> recent_;
};

inline std::vector<TrackId> selected_tracks(const Query& query, const pb::Selection& selection) {
  return query.served().selections->tracks(selection);
}

/// Tells whether an event is in a selection: by its track, or if it has none by its process. Packable.
class PlaceFilter {
 public:
  /// Passes everything.
  PlaceFilter() = default;
  PlaceFilter(const ServedTrace& served, const pb::Selection& selection);

  bool passes_all() const { return all_; }
  bool operator()(ProcessId process, TrackId track) const;
  /// Whether any member does.
  bool operator()(const Trace& trace, const Collective& collective) const;
  /// One of the whole trace always does.
  bool operator()(const Marker& marker) const;

  auto fields() { return std::tie(all_, tracks_, processes_); }

 private:
  bool all_ = true;
  std::vector<std::uint64_t> tracks_;  ///< A bit each.
  std::vector<ProcessId> processes_;   ///< Sorted.
};

}  // namespace rankscope
