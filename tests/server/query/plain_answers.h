#pragma once

#include <optional>

#include "tests/server/query/random_run.h"
#include "tests/serving/trace_dump.h"

/// Answers by scanning everything, written from the definitions and sharing no code with the server.
namespace rankscope::testing::plain {

using Tracks = std::vector<std::uint32_t>;

/// Sorted lines of "group function calls inclusive exclusive". `group_of` names a track's group.
/// With `by_path` the function is the whole stack, joined by ";".
Lines profile(const RandomRun& run, const Tracks& tracks, Interval window, bool by_path,
              const std::function<std::string(std::uint32_t)>& group_of);
/// Sorted lines of "function exclusive", for the times at which a track's process has `name` on a stack.
Lines exclusive_under(const RandomRun& run, const Tracks& tracks, Interval window, const std::string& name);
/// "track stack"
Lines stacks(const RandomRun& run, const Tracks& tracks, Time time);

struct ListedSlot {
  std::uint32_t track;
  std::size_t depth;
  std::string function;
  Interval time;

  std::string line() const;  ///< "track depth function begin end"
};
std::vector<ListedSlot> slots(const RandomRun& run, const Tracks& tracks, Interval window);

/// "from_track to_track send receive bytes tag", sorted as text.
Lines messages(const RandomRun& run, const Tracks& tracks, Interval window);
/// "members begin end"
Lines collectives(const RandomRun& run, const Tracks& tracks, Interval window);

struct Levels {
  std::optional<double> min, max;
  double total = 0;
};
Levels counter(const RandomRun& run, bool accumulated, Interval window);

/// "stack waiting idle" for each cell, the shares in sevenths.
Lines cells(const RandomRun& run, std::uint32_t track, Time from, Time cell_length, std::uint32_t count,
            std::size_t most_frames);
/// The track that each row shows.
Tracks rows(const RandomRun& run, const Tracks& tracks, std::size_t count);

std::string joined(const Path& path);

}  // namespace rankscope::testing::plain
