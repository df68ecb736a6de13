#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "server/analysis/meetings.h"
#include "server/base/job.h"
#include "server/store/totals.h"

/// The times at which one track waited for another, found in messages and collectives.
namespace rankscope {

enum class WaitKind : std::uint8_t { late_sender, late_receiver, at_collective };

struct Wait {
  Interval time;  ///< It ends when the culprit arrives. Never empty.
  TrackId waiter = kNone;
  TrackId culprit = kNone;
  FunctionId function = kNone;  ///< In which the waiter waits.
  WaitKind kind = WaitKind::late_sender;
};

/// The wait that a message ends, from the begin of the waiting call.
std::optional<Wait> wait_for(const Message& message, const Trace& trace);

/// Finds the waits for the messages of one shard, which it must be given in their order.
class MessageWaits {
 public:
  explicit MessageWaits(const Trace& trace) : trace_(trace) {}

  /// A call that awaits several messages waits for each from when the one before was sent.
  std::optional<Wait> of(const Message& message);

 private:
  const Trace& trace_;
  std::unordered_map<TrackId, Time> charged_until_;
};

/// Signs that clocks disagree.
struct ClockViolations {
  Time backward = 0;  ///< By how much effects precede their causes.
  Time shifted = 0;   ///< How early members came to collectives that they left about as early.

  void add(ClockViolations more) {
    *this = {checked_sum(backward, more.backward), checked_sum(shifted, more.shifted)};
  }
};

/// Finds the waits in one collective after another.
class CollectiveWaits {
 public:
  explicit CollectiveWaits(const Trace& trace) : trace_(trace) {}

  /// Longest first, and all for one culprit; none unless it arrives in `window`. They hold until the next
  /// call.
  std::span<const Wait> of(const Collective& collective, Interval window);
  /// About that collective.
  ClockViolations violations() const { return violations_; }

 private:
  void add_member(const CollectiveMember& member, const CollectiveMember& culprit, Awaiting awaiting);

  const Trace& trace_;
  std::vector<CollectiveMember> members_;
  std::vector<Wait> waits_;
  ClockViolations violations_;
};

/// The items of a job over all waits: the shards of messages, then those of collectives.
inline std::vector<std::uint32_t> wait_shards(const Trace& trace) {
  return all_below(trace.messages().size() + trace.collectives().size());
}

/// Calls `visit` with those records of a shard that touch a window, its ends included.
template <class Record, class Visit>
void for_each_record(const RecordTable<Record>& shard, Interval window, const Worker& worker, Visit visit) {
  TableCursor<Record> cursor(shard, {window.begin - 1, window.end + 1});
  for (std::uint64_t count = 0; const Record* record = cursor.next(); ++count) {
    if (count % 64 == 0) worker.check();
    visit(*record);
  }
}

/// Calls `visit(message, wait or none)` for the messages of a shard that are sent in the window.
template <class Visit>
void scan_message_waits(const Trace& trace, std::size_t shard, Interval window, const Worker& worker,
                        Visit visit) {
  MessageWaits waits(trace);
  for_each_record(trace.messages()[shard], window, worker, [&](const Message& message) {
    if (message.kind == ArrowKind::message && window.contains(message.from.time))
      visit(message, waits.of(message));
  });
}

/// Calls `visit(waits, violations)` for the collectives of a shard whose awaited member arrives in the
/// window.
template <class Visit>
void scan_collective_waits(const Trace& trace, std::size_t shard, Interval window, const Worker& worker,
                           Visit visit) {
  CollectiveWaits finder(trace);
  for_each_record(trace.collectives()[shard], window, worker, [&](const Collective& collective) {
    const std::span<const Wait> waits = finder.of(collective, window);
    visit(waits, finder.violations());
  });
}

}  // namespace rankscope
