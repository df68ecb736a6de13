#pragma once

#include <compare>
#include <map>
#include <variant>

#include "server/export/exporting.h"
#include "server/formats/otf2/writer.h"
#include "server/import/external_sorter.h"

namespace rankscope::otf2 {

/// An exported track, or with kNone all that a process has outside those.
struct Location {
  std::uint32_t rank = 0;
  TrackId track = kNone;

  auto operator<=>(const Location&) const = default;
};

/// Where an event goes in an archive.
struct Position {
  Time time = 0;
  Location location;
  Time call_begin = 0;  ///< Of the call that it belongs in; these order the events of one instant.
  Time call_end = 0;

  auto operator<=>(const Position&) const = default;
};

/// An event that is no call.
struct SideEvent {
  enum class Type : std::uint8_t { send, post, receive, begin_collective, end_collective, counter, flow };
  struct CounterValue {
    std::uint32_t counter;
    double value;
  };

  Position at;
  std::uint64_t serial = 0;  ///< Also the request, which the events of one operation share.
  Type type = Type::send;
  bool is_nonblocking = false;
  FunctionId function = kNone;  ///< Of its call.
  std::variant<Envelope, CollectiveEnd, CounterValue, FlowEvent> content;

  bool is_of_collective() const { return std::holds_alternative<CollectiveEnd>(content); }
  auto order() const { return std::tie(at.location, at.time, at.call_begin, at.call_end, serial, type); }
  bool operator<(const SideEvent& other) const { return order() < other.order(); }
};

/// Gives processes their ranks in the archive: their own numbers, unless those are too sparse.
class RankTable {
 public:
  explicit RankTable(Exporting& exporting);

  /// What has no process goes to one after all others.
  std::uint32_t rank_of(ProcessId process);
  Location location_of(ProcessId process, TrackId track) {
    return {rank_of(process), subtrace_.has_track(track) ? track : kNone};
  }
  /// Among the locations of its process; kNone for a track that is not exported.
  std::uint32_t place_of(TrackId track) const;
  /// Up to the highest rank given out.
  std::vector<Catalogue::Process> processes() const;

 private:
  const Trace& trace_;
  const Subtrace& subtrace_;
  bool keeps_numbers_;
  std::uint32_t count_ = 0;
};

/// Puts the arrows, collectives and counters of an export into `events`, and defines what they refer to
/// in `catalogue`. Returns the earliest time, or 0 if that is earlier.
Time collect_side_events(Exporting& exporting, RankTable& ranks, ExternalSorter<SideEvent>& events,
                         Catalogue& catalogue);

}  // namespace rankscope::otf2
