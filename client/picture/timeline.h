#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/picture/canvas.h"
#include "client/picture/palette.h"
#include "common/time.h"

namespace rankscope::client {

struct TrackLabel {
  std::string name;
  std::optional<std::int64_t> process;
  bool has_work = true;  // And not only annotations.
};

struct Arrow {
  std::uint32_t from_track = 0;
  std::uint32_t to_track = 0;
  Time send = 0;
  Time receive = 0;
};

/// A stretch of the critical path.
struct PathPiece {
  std::uint32_t track = 0;
  Interval time;
};

/// All that a picture of a frame shows.
struct Timeline {
  const Frame& frame;
  const ContextTree& contexts;
  Interval window;  // Not empty.
  std::string title;
  std::map<std::uint32_t, TrackLabel> labels;  // By track; some may be missing.
  std::vector<Arrow> arrows;
  std::vector<PathPiece> path;
  std::function<bool(std::uint32_t track)> is_marked;  // May be empty.
  Coloring coloring = Coloring::function;
  std::optional<std::uint32_t> depth;  // Absent: the most telling, or all of a flame chart.
  bool shows_innermost = false;        // Without a depth: all down to a waiting call, not the most telling.
  std::string kept_function;           // See `Cut`.
  bool as_flame_chart = false;         // Of the first row.
};

/// How many rows get at least a pixel each on this page.
std::uint32_t most_timeline_rows(const Page& page);

Canvas draw_timeline(const Timeline& timeline, const Page& page);

}  // namespace rankscope::client
