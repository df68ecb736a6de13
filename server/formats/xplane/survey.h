#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/formats/xplane/stats.h"
#include "server/formats/xplane/walker.h"

/// All of a file but its events. What an event means is written after it, so this is read first.
namespace rankscope::xplane {

/// The name of the plane whose first bytes these are, if they look like a plane's.
std::optional<std::string_view> name_of_plane(std::string_view start);

struct Outline {
  std::vector<Extent> planes;  ///< Those that may have events.
  std::string host;
  std::optional<Time> start;          ///< Since the epoch.
  std::vector<std::string> messages;  ///< The profiler's first few errors and warnings.
  std::uint64_t message_count = 0;
  std::optional<Damage> damage;  ///< What ended it early.
};

/// In a plain file it reads little but the start of each plane.
Outline outline_of(Walker& walker);

struct Line {
  Extent extent;
  std::int64_t id = 0;
  std::string name;
  std::string display_name;
  Time timestamp = 0;
};

struct EventKind {
  std::string name;
  std::string display_name;
  std::vector<std::string> stats;  ///< Undecoded.
};

struct Plane {
  std::string name;
  std::vector<Line> lines;  ///< Those with events.
  std::unordered_map<std::uint64_t, EventKind> event_kinds;
  StatKinds stat_kinds;
  std::vector<std::string> stats;
  std::vector<std::uint64_t> damaged_at;  ///< Outside the lines, and apart from a cut.

  std::optional<std::int64_t> integer_stat(std::string_view stat_name) const;
};

/// Its lines end after `fraction` of their bytes.
Plane survey(Walker& walker, Extent plane, double fraction = 1);

}  // namespace rankscope::xplane
