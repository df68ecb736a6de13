#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "server/formats/paraver/lines.h"
#include "server/model/reader.h"

namespace rankscope::paraver {

inline constexpr std::string_view kMagic = "#Paraver";

/// A thread of the header. All three count from 0.
struct Who {
  std::uint32_t rank = 0;    ///< Its task. Those of later applications are numbered on.
  std::uint32_t thread = 0;  ///< In its task.
  std::uint64_t index = 0;   ///< Among all threads, as the .row file lists them.
};

/// The first line of a .prv file.
struct Header {
  struct Task {
    std::uint64_t first_thread = 0;
    std::uint32_t threads = 0;
    std::uint64_t node = 0;  ///< From 1.
  };

  Time unit = 1;  ///< In nanoseconds.
  Time length = 0;
  std::vector<Task> tasks;
  std::vector<std::size_t> first_ranks;  ///< Of each application, and then the number of tasks.

  std::uint64_t thread_count() const {
    return tasks.empty() ? 0 : tasks.back().first_thread + tasks.back().threads;
  }
  /// From a record's numbers, which count from 1.
  std::optional<Who> find(std::uint64_t application, std::uint64_t task, std::uint64_t thread) const {
    if (application - 1 >= first_ranks.size() - 1) return std::nullopt;
    if (task - 1 >= first_ranks[application] - first_ranks[application - 1]) return std::nullopt;
    const auto rank = static_cast<std::uint32_t>(first_ranks[application - 1] + task - 1);
    if (thread - 1 >= tasks[rank].threads) return std::nullopt;
    return Who{rank, static_cast<std::uint32_t>(thread - 1), tasks[rank].first_thread + thread - 1};
  }
  std::optional<Time> time_of(std::uint64_t ticks) const {
    Time time = 0;
    if (__builtin_mul_overflow(ticks, unit, &time) || time >= kTimeLimit) return std::nullopt;
    return time;
  }
};

/// Reads the next line. Throws if it is no whole header.
Header read_header(LineReader& lines, const ReadOptions& options);

}  // namespace rankscope::paraver
