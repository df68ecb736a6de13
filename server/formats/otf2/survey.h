#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rankscope::otf2 {

/// Events, numbered from 1 as libotf2 does.
struct EventRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

/// What a walk over the framing of a file's records shows.
///
/// libotf2 does not notice a file that is cut after its first chunk, and delivers old records without end.
/// So it is only ever asked for the records counted here.
struct Survey {
  std::uint64_t records = 0;  ///< The intact events or definitions before any damage.
  std::optional<std::uint64_t> damage_at;
  /// Events whose timestamp lies after those on both sides of it, which the writer would have refused.
  std::vector<EventRange> spikes;
  /// Bits that say what some event does.
  unsigned uses = 0;

  static constexpr unsigned kMpi = 1;       ///< It belongs to a message or a collective.
  static constexpr unsigned kRequests = 2;  ///< It starts or ends a non-blocking operation.
  bool communicates() const { return (uses & kMpi) != 0; }
  bool has_requests() const { return (uses & kRequests) != 0; }
};

enum class FileKind { events, definitions };

/// Costs a few nanoseconds a record. It looks only at the first `fraction` of the file. Throws if the file
/// cannot be read.
Survey survey(const std::string& path, FileKind kind, std::uint64_t chunk_size, double fraction = 1);

}  // namespace rankscope::otf2
