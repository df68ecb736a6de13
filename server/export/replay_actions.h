#pragma once

#include <tuple>

#include "server/export/exporting.h"
#include "server/import/external_sorter.h"

namespace rankscope {

/// A line of a time-independent trace.
struct ReplayAction {
  /// In the order that they take within one instant: first those that never wait.
  enum class Type : std::uint8_t { irecv, isend, send, wait, collective };

  std::uint32_t rank = 0;
  Time time = 0;
  Type type = Type::irecv;
  std::uint64_t serial = 0;  ///< Of the message or collective.
  std::uint32_t peer = 0;    ///< Or the root.
  std::uint64_t bytes = 0;   ///< Of a collective: for each peer.
  CollectiveKind kind = CollectiveKind::other;
  Time call_begin = 0;

  /// A call that waits for a message may end at the very instant at which the next one sends.
  auto order() const { return std::tie(rank, time, call_begin, type, serial); }
  bool operator<(const ReplayAction& other) const { return order() < other.order(); }
};

/// Adds the actions of the messages and collectives among the processes of `tracks`, which has one track
/// for each rank. In that order they cannot deadlock where the run itself did not.
void collect_replay_actions(Exporting& exporting, const std::vector<TrackId>& tracks,
                            ExternalSorter<ReplayAction>& actions);

}  // namespace rankscope
