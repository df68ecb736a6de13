#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rankscope::hpctoolkit::writer {

/// When every run starts, in nanoseconds since 1970.
inline constexpr std::uint64_t kStart = 1'700'000'000'000'000'000;

/// Frames are named as rankscope shows them: "[I] f" is written as inlined, and in version 4 "lib.so@0x1f" as
/// an instruction. Loops, lines and call sites are put between them.
struct CallPath {
  std::uint32_t id = 0;
  std::vector<std::string> frames;
};

struct Sample {
  std::int64_t ns = 0;  ///< From kStart.
  std::uint32_t id = 0;
};

struct Thread {
  std::optional<std::uint32_t> rank;
  std::uint32_t thread = 0;  ///< From 500 on, a GPU stream.
  std::vector<Sample> samples;
  std::uint32_t pid = 100;
};

struct Run {
  std::vector<CallPath> paths;
  std::vector<Thread> threads;
  /// What the headers say about the last sample's time. Absent: the truth.
  std::optional<std::int64_t> stated_end_ns;
};

/// How the XML forms are written.
struct Vintage {
  bool microseconds = false;   ///< Version 2.0, which gives no unit.
  bool short_headers = false;  ///< Trace version 01.00, which has no flags.
  std::uint64_t flags = 0;
};

/// A folder's contents, by name.
using Files = std::map<std::string, std::string>;

Files v4(const Run& run);
Files interim(const Run& run);
Files merged(const Run& run, const Vintage& vintage = {});
Files loose(const Run& run, const Vintage& vintage = {});

/// Two ranks, one with a second thread and a GPU stream, and a thread without samples.
Run hybrid_run();

}  // namespace rankscope::hpctoolkit::writer
