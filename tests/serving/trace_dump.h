#pragma once

#include <optional>

#include "server/store/layout.h"
#include "tests/serving/local_server.h"

namespace rankscope::testing {

/// All that a trace holds, as the tables of proto/queries.proto. Link `rankscope_test_serving` to use it.
///
///     const TraceDump dump = dump_trace({file});
///     CHECK(lines_of(dump.slots, {"track", "function", "begin_ns", "end_ns"}) == Lines{"0 main 0 100"});
struct TraceDump {
  std::string format;
  std::optional<std::uint64_t> slot_count;  ///< Absent for samples.
  Interval span;
  Interval focus;
  std::map<std::string, Warning> warnings;           ///< By kind.
  std::map<std::string, std::uint32_t> file_colors;  ///< By function.
  Records tracks;
  Records profile;
  Records slots;   ///< With attributes.
  Records arrows;  ///< Of every kind.
  Records collectives;
  Records collective_members;
  Records counters;
  Records counter_values;
  Records markers;

  /// 0 if there is none of this kind.
  std::uint64_t warning_count(const std::string& kind) const {
    return warnings.contains(kind) ? warnings.at(kind).count : 0;
  }
};

using Lines = std::vector<std::string>;

/// "track depth function begin end" for each slot.
inline Lines slots_of(const TraceDump& dump) {
  return lines_of(dump.slots, {"track", "depth", "function", "begin_ns", "end_ns"});
}

/// Whether it is one file, of a format that can be read in shares.
bool can_be_divided(const std::vector<std::string>& paths);
/// The first line in which they differ, or nothing.
std::string difference(const TraceDump& one, const TraceDump& other);

TraceDump dump_trace(LocalServer& server);
/// Throws the Error that a user would see if the trace cannot be opened. With one thread it also imports most
/// files that can be divided on three, and throws std::logic_error unless that gives the same.
TraceDump dump_trace(const std::vector<std::string>& paths, const ServerSetup& setup = {});

}  // namespace rankscope::testing
