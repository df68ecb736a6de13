#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "common/time.h"

/// A packet's time is on one of several clocks, which snapshots relate by reading them at one instant.
namespace rankscope::perfetto {

using ClockId = std::uint64_t;
inline constexpr ClockId kRealTime = 1;
inline constexpr ClockId kMonotonic = 3;
inline constexpr ClockId kBootTime = 6;

/// Each writer has its own clocks of these numbers.
constexpr bool is_private(ClockId clock) { return clock >= 64 && clock < 128; }

struct Snapshot {
  struct Reading {
    ClockId clock = 0;
    Time time = 0;
    std::uint64_t unit = 1;  ///< Nanoseconds.
    bool is_incremental = false;
  };

  Snapshot() = default;
  /// Throws wire::Malformed.
  explicit Snapshot(std::string_view bytes);

  const Reading* find(ClockId clock) const;

  std::vector<Reading> readings;  ///< Only valid times.
  std::optional<ClockId> trace_clock;
};

/// The clocks of one sequence. Each follows a shared one from its last snapshot.
class PrivateClocks {
  friend class Clocks;
  struct Clock {
    Snapshot::Reading latest;
    ClockId follows = 0;
    Time offset = 0;
  };
  std::map<ClockId, Clock> clocks_;
};

/// The clocks that all sequences share.
class Clocks {
 public:
  ClockId trace_clock() const { return trace_clock_.value_or(kBootTime); }
  void add(const Snapshot& snapshot, PrivateClocks& own);
  /// On the trace's clock; nothing if it is no valid time. An incremental clock advances.
  std::optional<Time> convert(ClockId clock, std::uint64_t ticks, PrivateClocks& own) const;
  /// The same for nanoseconds of a shared clock. One that no snapshot relates is taken as it is.
  std::optional<Time> convert(ClockId clock, Time time) const;

 private:
  /// The way from a clock towards the trace's.
  struct Link {
    ClockId to = 0;
    std::uint64_t unit = 1;
    std::map<Time, Time> offsets;  ///< From which reading on each holds.
  };

  /// The shared clock of the snapshot, other than `clock`, that is nearest to the trace's.
  const Snapshot::Reading* partner_of(ClockId clock, const Snapshot& snapshot) const;

  std::optional<ClockId> trace_clock_;
  std::map<ClockId, Link> links_;
};

/// `ticks` times `unit`, if that is a valid time.
std::optional<Time> scaled_time(std::uint64_t ticks, std::uint64_t unit);

}  // namespace rankscope::perfetto
