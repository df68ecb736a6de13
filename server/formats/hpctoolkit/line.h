#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/formats/hpctoolkit/binary_file.h"
#include "server/model/sink.h"

namespace rankscope::hpctoolkit {

/// Timestamps as files hold them, from `first` to `last`, both included.
struct TickRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  bool contains(std::uint64_t ticks) const { return first <= ticks && ticks <= last; }
};

/// What a database says about its timestamps.
struct Clock {
  std::uint32_t ns_per_tick = 1;
  std::optional<TickRange> stated;  ///< Often a little wider than the records, and sometimes nonsense.
};

/// The names of the kinds in identifier tuples, such as "RANK", by number.
using KindNames = std::unordered_map<std::uint32_t, std::string>;

/// Where a line's records lie.
struct Records {
  std::size_t file = 0;  ///< Among the database's trace files.
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
  std::uint32_t size = 12;
  std::uint64_t time_mask = UINT64_MAX;

  std::uint64_t end() const { return offset + count * size; }
  std::uint64_t ticks(const BinaryFile& bytes, std::uint64_t index) const {
    return bytes.u64(offset + index * size) & time_mask;
  }
};

/// A trace line: the samples of one thread or GPU stream. It has at least one record.
struct Line {
  ProcessInfo process;
  TrackInfo track;
  Records records;
  std::uint64_t first_ticks = 0;
  std::uint64_t last_ticks = 0;
};

/// Prepares for reading just the ends of `line_count` lines: reading ahead pays only if they are short.
void expect_line_ends(const BinaryFile& file, std::uint64_t line_count);

/// Gives `line` the whole records from `line.records.offset` to `end`, and appends it unless there are none.
/// Warns of what is cut off.
void append_line(Line line, const BinaryFile& file, std::uint64_t end, std::vector<Line>& lines,
                 TraceSink& sink);

}  // namespace rankscope::hpctoolkit
