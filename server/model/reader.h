#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/model/sink.h"

namespace rankscope {

struct ReadOptions {
  /// Nanoseconds in one unit of a file that does not give its unit. Absent: the format's custom.
  std::optional<std::int64_t> time_unit_ns;
};

/// A trace that has been recognised. Every rank makes its own from the same paths, and all must agree on the
/// parts. Making one is cheap, since it also happens when the trace is cached: parse in `part_sizes` or
/// `read`.
class Reader {
 public:
  virtual ~Reader() = default;

  /// As `info` shows it, such as "otf2".
  virtual std::string format() const = 0;
  /// Every file whose change would change the trace, in a fixed order.
  virtual std::vector<std::string> source_files() const = 0;
  /// Files beside those that it warns of having skipped. Only their names matter to the trace.
  virtual std::vector<std::string> skipped_files() const { return {}; }
  /// Divides the trace into parts that can be read independently; returns roughly the bytes of each.
  /// Called once, before any `read`. Throws if nothing of the trace can be read.
  virtual std::vector<std::uint64_t> part_sizes() = 0;
  /// Reads one part. Several threads call it at once, each with its own part and sink. Damage that spares
  /// some of the trace is a warning; what concerns the whole trace is reported by part 0.
  virtual void read(std::size_t part, TraceSink& sink) const = 0;
};

}  // namespace rankscope
