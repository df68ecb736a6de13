#pragma once

#include <cstdint>
#include <string_view>

#include "server/synth/options.h"

namespace rankscope::synth {

/// A stretch of a run between two meetings of all ranks.
struct Segment {
  std::uint64_t index = 0;
  Time start = 0;    ///< The release of the segment before.
  Time release = 0;  ///< When its own meeting is over.
};

struct Arrival {
  Time time = 0;
  Time waited_for_late_sender = 0;
  Time between_kernels = 0;  ///< For which its GPU has idled between the kernels of the layers.
};

/// A simulated parallel program. What a rank does in a segment follows from the segment's three numbers, so
/// the ranks can be written one after another, each in constant memory, and still agree with each other.
class Program {
 public:
  virtual ~Program() = default;

  virtual std::uint64_t segment_count() const = 0;
  /// When a rank reaches the segment's meeting. It does not depend on the release.
  virtual Arrival arrival(std::uint32_t rank, const Segment& segment) = 0;
  /// From the last arrival to the release.
  virtual Time meeting_length(std::uint64_t segment) const = 0;
  /// What a fault adds to its rank's work in a segment.
  virtual Time delay(FaultKind fault, std::uint64_t segment) const = 0;
  virtual std::string_view faulty_function(FaultKind fault) const = 0;
};

}  // namespace rankscope::synth
