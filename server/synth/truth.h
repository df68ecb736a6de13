#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/synth/options.h"

namespace rankscope::synth {

struct FunctionTruth {
  std::uint64_t calls = 0;  ///< 0 for samples.
  Time inclusive = 0;
  Time exclusive = 0;

  void add_call(Time length, Time in_callees) {
    ++calls;
    inclusive += length;
    exclusive += length - in_callees;
  }
};

/// Its times are true ones, whatever a skewed clock shows.
struct FaultTruth {
  FaultKind kind = FaultKind::straggler;
  std::optional<std::uint32_t> process;  ///< Absent for a fault on all ranks.
  std::string function;                  ///< Empty for clock skew and short kernels.
  Interval window;
  Time added = 0;  ///< To the function, on that process.
  /// The waiting of all other ranks for that process, or what all ranks lose: see docs/synth.md.
  Time lost = 0;
};

/// The answers that a reader of the trace must give.
struct Truth {
  Options options;    ///< With every choice made.
  std::string trace;  ///< What to open, within the folder.
  std::uint64_t events = 0;
  std::uint64_t tracks = 0;
  std::optional<std::uint64_t> slots;  ///< Absent for samples.
  std::uint64_t messages = 0;
  std::uint64_t message_bytes = 0;
  std::uint64_t collectives = 0;
  Time end = 0;
  std::map<std::string, FunctionTruth> functions;
  std::vector<FaultTruth> faults;
};

void write_truth(const Truth& truth, const std::filesystem::path& file);

}  // namespace rankscope::synth
