#include "tests/server/query/plain_answers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace rankscope::testing::plain {
namespace {

Time overlap(Interval a, Interval b) {
  return std::max<Time>(0, std::min(a.end, b.end) - std::max(a.begin, b.begin));
}

bool belongs(Interval extent, Interval window) {
  if (extent.begin == extent.end) return window.begin <= extent.begin && extent.begin < window.end;
  return extent.begin < window.end && extent.end > window.begin;
}

bool has(const Tracks& tracks, std::uint32_t track) { return std::ranges::count(tracks, track) > 0; }

Path heavy_path(const RandomRun& run, const std::map<std::size_t, Time>& times) {
  std::vector<std::pair<std::size_t, Time>> below(times.begin(), times.end());
  for (Path at;;) {
    if (below.size() == 1) return run.paths[below[0].first];
    Time own = 0;
    std::map<std::string, Time> children;
    for (const auto& [number, time] : below)
      (run.paths[number].size() == at.size() ? own : children[run.paths[number][at.size()]]) += time;
    const auto heaviest =
        std::ranges::max_element(children, {}, [](const auto& child) { return child.second; });
    if (children.empty() || own >= heaviest->second) return at;
    at.push_back(heaviest->first);
    std::erase_if(below, [&](const auto& entry) {
      return run.paths[entry.first].size() < at.size() || run.paths[entry.first][at.size() - 1] != at.back();
    });
  }
}

Time waiting_time(const RandomRun& run, const PlainTrack& track) {
  Time sum = 0;
  for (const Stretch& stretch : track.stretches) sum += run.waits[stretch.path] ? stretch.time.length() : 0;
  return sum;
}

}  // namespace

std::string joined(const Path& path) {
  std::string text;
  for (const std::string& name : path) text += (text.empty() ? "" : ";") + name;
  return text;
}

Lines profile(const RandomRun& run, const Tracks& tracks, Interval window, bool by_path,
              const std::function<std::string(std::uint32_t)>& group_of) {
  struct Sums {
    Time calls = 0, inclusive = 0, exclusive = 0;
  };
  std::map<std::string, Sums> sums;
  for (const std::uint32_t track : tracks) {
    std::map<std::size_t, Sums> of_paths;
    for (const PlainSlot& slot : run.tracks[track].slots) {
      of_paths[slot.path].calls +=
          run.form == RandomRun::Form::calls && window.contains(slot.time.begin) ? 1 : 0;
      of_paths[slot.path].inclusive += overlap(slot.time, window);
    }
    for (const Stretch& stretch : run.tracks[track].stretches) {
      if (stretch.path != 0) of_paths[stretch.path].exclusive += overlap(stretch.time, window);
    }
    for (const auto& [number, own] : of_paths) {
      const Path& path = run.paths[number];
      Sums& sum = sums[group_of(track) + (by_path ? joined(path) : path.back())];
      sum.calls += own.calls;
      sum.exclusive += own.exclusive;
      if (by_path || std::ranges::count(path, path.back()) == 1) sum.inclusive += own.inclusive;
    }
  }
  Lines lines;
  for (const auto& [name, sum] : sums) {
    const std::string calls = run.form == RandomRun::Form::calls ? std::to_string(sum.calls) : "null";
    if (sum.calls > 0 || sum.inclusive > 0)
      lines.push_back(fmt::format("{} {} {} {}", name, calls, sum.inclusive, sum.exclusive));
  }
  std::ranges::sort(lines);
  return lines;
}

Lines exclusive_under(const RandomRun& run, const Tracks& tracks, Interval window, const std::string& name) {
  std::map<std::string, Time> sums;
  for (const std::uint32_t track : tracks) {
    std::map<Time, int> changes;
    for (const PlainTrack& sibling : run.tracks) {
      for (const PlainSlot& slot : sibling.slots) {
        if (sibling.process != run.tracks[track].process || run.paths[slot.path].back() != name) continue;
        ++changes[slot.time.begin];
        --changes[slot.time.end];
      }
    }
    // From each of these times on, this many matching calls are open.
    for (int open = 0; auto& [time, change] : changes) change = open += change;
    for (const Stretch& stretch : run.tracks[track].stretches) {
      auto next = changes.upper_bound(stretch.time.begin);
      for (Time now = stretch.time.begin;
           now < stretch.time.end && next != changes.end() && stretch.path != 0; now = next++->first) {
        const bool under = next != changes.begin() && std::prev(next)->second > 0;
        if (under)
          sums[run.paths[stretch.path].back()] +=
              overlap({now, std::min(next->first, stretch.time.end)}, window);
      }
    }
  }
  Lines lines;
  for (const auto& [function, time] : sums) {
    if (time > 0) lines.push_back(fmt::format("{} {}", function, time));
  }
  return lines;
}

Lines stacks(const RandomRun& run, const Tracks& tracks, Time time) {
  Lines lines;
  for (const std::uint32_t track : tracks) {
    Path stack;
    for (const PlainSlot& slot : run.tracks[track].slots) {
      if (slot.time.contains(time)) stack.push_back(run.paths[slot.path].back());
    }
    lines.push_back(fmt::format("{} {}", track, joined(stack)));
  }
  return lines;
}

std::string ListedSlot::line() const {
  return fmt::format("{} {} {} {} {}", track, depth, function, time.begin, time.end);
}

std::vector<ListedSlot> slots(const RandomRun& run, const Tracks& tracks, Interval window) {
  std::vector<ListedSlot> listed;
  for (const std::uint32_t track : tracks) {
    for (const PlainSlot& slot : run.tracks[track].slots) {
      if (belongs(slot.time, window))
        listed.push_back({track, run.paths[slot.path].size() - 1, run.paths[slot.path].back(), slot.time});
    }
  }
  return listed;
}

Lines messages(const RandomRun& run, const Tracks& tracks, Interval window) {
  Lines lines;
  for (const auto& [from, to, sent, received, tag, bytes] : run.messages) {
    if ((has(tracks, from) || has(tracks, to)) &&
        belongs({std::min(sent, received), std::max(sent, received)}, window)) {
      lines.push_back(fmt::format("{} {} {} {} {} {}", from, to, sent, received, bytes, tag));
    }
  }
  std::ranges::sort(lines);
  return lines;
}

Lines collectives(const RandomRun& run, const Tracks& tracks, Interval window) {
  Lines lines;
  for (const PlainCollective& collective : run.collectives) {
    Interval extent = collective.members[0].second;
    bool selected = false;
    for (const auto& [track, time] : collective.members) {
      extent = {std::min(extent.begin, time.begin), std::max(extent.end, time.end)};
      selected = selected || has(tracks, track);
    }
    if (selected && belongs(extent, window))
      lines.push_back(fmt::format("{} {} {}", collective.members.size(), extent.begin, extent.end));
  }
  return lines;
}

Levels counter(const RandomRun& run, bool accumulated, Interval window) {
  Levels levels;
  for (std::size_t i = 0; i + (accumulated ? 1 : 0) < run.counter.size(); ++i) {
    const auto [time, value] = run.counter[i];
    const Interval holds{time, i + 1 < run.counter.size() ? run.counter[i + 1].first : run.span.end};
    const double level =
        accumulated ? (run.counter[i + 1].second - value) * 1e9 / static_cast<double>(holds.length()) : value;
    if (overlap(holds, window) == 0 && !window.contains(time)) continue;
    levels = {std::min(levels.min.value_or(level), level), std::max(levels.max.value_or(level), level),
              levels.total + level * static_cast<double>(overlap(holds, window)) / 1e9};
  }
  return levels;
}

Lines cells(const RandomRun& run, std::uint32_t track, Time from, Time cell_length, std::uint32_t count,
            std::size_t most_frames) {
  const Interval whole{from, from + cell_length * count};
  std::vector<std::map<std::size_t, Time>> times(count);
  for (const Stretch& stretch : run.tracks[track].stretches) {
    if (stretch.path == 0 || overlap(stretch.time, whole) == 0) continue;
    for (Time cell = std::max<Time>(0, (stretch.time.begin - from) / cell_length);
         cell < count && from + cell * cell_length < stretch.time.end; ++cell) {
      times[cell][stretch.path] +=
          overlap(stretch.time, {from + cell * cell_length, from + (cell + 1) * cell_length});
    }
  }
  // A sample opens its whole stack at once, so the first slot of a cell stands for those opened with it.
  std::vector<std::size_t> first_opened(count);
  for (std::size_t previous = 0; const auto& [time, path] : run.tracks[track].steps) {
    const bool opens = std::ranges::mismatch(run.paths[path], run.paths[std::exchange(previous, path)]).in1 !=
                       run.paths[path].end();
    if (opens && whole.contains(time) && first_opened[(time - from) / cell_length] == 0)
      first_opened[(time - from) / cell_length] = path;
  }
  Lines lines;
  for (std::uint32_t cell = 0; cell < count; ++cell) {
    Time idle = cell_length;
    Time waiting = 0;
    for (const auto& [path, time] : times[cell]) {
      idle -= time;
      waiting += run.waits[path] ? time : 0;
    }
    Path shown = times[cell].empty() ? run.paths[first_opened[cell]] : heavy_path(run, times[cell]);
    shown.resize(std::min(shown.size(), most_frames));
    const auto sevenths = [&](Time part) {
      return std::lround(7.0 * static_cast<double>(part) / static_cast<double>(cell_length));
    };
    lines.push_back(fmt::format("{} {} {}", joined(shown), sevenths(waiting), sevenths(idle)));
  }
  return lines;
}

Tracks rows(const RandomRun& run, const Tracks& tracks, std::size_t count) {
  if (tracks.size() <= count) return tracks;
  const auto deviation = [&](std::uint32_t track) {
    std::vector<Time> alike;
    for (const PlainTrack& other : run.tracks) {
      if (other.main == run.tracks[track].main) alike.push_back(waiting_time(run, other));
    }
    std::ranges::sort(alike);
    return std::abs(2 * waiting_time(run, run.tracks[track]) - alike[(alike.size() - 1) / 2] -
                    alike[alike.size() / 2]);
  };
  Tracks shown;
  for (std::size_t row = 0; row < count; ++row) {
    shown.push_back(*std::ranges::max_element(tracks.data() + row * tracks.size() / count,
                                              tracks.data() + (row + 1) * tracks.size() / count, {},
                                              deviation));
  }
  return shown;
}

}  // namespace rankscope::testing::plain
