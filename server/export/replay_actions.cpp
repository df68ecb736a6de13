#include "server/export/replay_actions.h"

#include <unordered_map>

#include "common/ascii.h"

namespace rankscope {
namespace {

/// Below this SMPI's blocking send does not wait for its receive.
constexpr std::uint64_t kDetachedBelow = 65536;

class ActionCollector {
 public:
  ActionCollector(Exporting& exporting, const std::vector<TrackId>& tracks,
                  ExternalSorter<ReplayAction>& actions)
      : out_(exporting), trace_(exporting.trace), tracks_(tracks), actions_(actions) {
    for (const TrackId track : tracks) ranks_.emplace(trace_.track(track).process, ranks_.size());
  }

  void collect() {
    for (auto all = merged(trace_.messages(), out_.subtrace.window); const Message* message = all.next();) {
      out_.count_event();
      if (message->kind == ArrowKind::message && out_.subtrace.selects(*message)) add(*message);
    }
    for (auto all = merged(trace_.collectives(), out_.subtrace.window);
         const Collective* collective = all.next();) {
      out_.count_event();
      if (out_.subtrace.places(trace_, *collective)) add(*collective);
    }
  }

 private:
  using Type = ReplayAction::Type;

  /// A large send may block only if the trace shows that it could have: its receive was posted in time,
  /// and no other thread goes on meanwhile.
  bool may_block(const Message& message, Time posted) const {
    const Role role = trace_.role(message.from.function);
    if (role != Role::send && role != Role::synchronous_send) return false;
    const ProcessRecord* sender = trace_.find_process(message.from.process);
    return message.bytes < kDetachedBelow ||
           (posted < message.from.call_end && trace_.manifest().counts.backward_messages == 0 &&
            sender != nullptr && sender->track_count == 1);
  }

  void add(const Message& message) {
    const auto from = ranks_.find(message.from.process);
    const auto to = ranks_.find(message.to.process);
    if (from == ranks_.end() || to == ranks_.end() || from->first == kNone || to->first == kNone)
      return out_.warnings.add("message_left_out",
                               "a message of a process that is not exported was left out");
    const Time posted = std::min(message.posted, message.to.call_begin);
    ++serial_;
    actions_.add({from->second,
                  message.from.time,
                  may_block(message, posted) ? Type::send : Type::isend,
                  serial_,
                  to->second,
                  message.bytes,
                  {},
                  message.from.call_begin});
    actions_.add({to->second, posted, Type::irecv, serial_, from->second, message.bytes, {}, posted});
    // Where the clocks do not put the send first, the wait comes after all else of the send's instant.
    actions_.add({to->second,
                  std::max(message.to.time, message.from.time),
                  Type::wait,
                  serial_,
                  from->second,
                  message.bytes,
                  {},
                  message.from.time < message.to.time ? message.to.call_begin : kTimeLimit});
  }

  void add(const Collective& collective) {
    std::vector<CollectiveMember> members;
    auto decoder = trace_.members(collective);
    Time last_entry = collective.begin;
    bool is_concurrent = false;
    std::vector<bool> takes_part(tracks_.size());
    for (CollectiveMember member; decoder.next(member);) {
      const auto rank = ranks_.find(member.process);
      if (rank == ranks_.end() || takes_part[rank->second]) continue;
      takes_part[rank->second] = true;
      members.push_back(member);
      last_entry = std::max(last_entry, member.begin);
      is_concurrent = is_concurrent || member.track != tracks_[rank->second] ||
                      completes_requests(trace_.role(member.function));
    }
    if (members.size() != tracks_.size()) {
      return out_.warnings.add(
          "collective_left_out",
          "a collective of only some ranks was left out, since a replay has no communicators");
    }
    const auto root = ranks_.find(collective.root);
    const std::uint64_t bytes = bytes_for_each_peer(collective, members);
    ++serial_;
    for (const CollectiveMember& member : members) {
      // One that ran beside other work becomes blocking, so all must meet it at one instant.
      const Time time = is_concurrent ? last_entry : member.begin;
      actions_.add({ranks_.at(member.process), time, Type::collective, serial_,
                    root == ranks_.end() ? 0 : root->second, bytes, collective.kind, time});
    }
  }

  /// The mean size of one member's block.
  std::uint64_t bytes_for_each_peer(const Collective& collective,
                                    const std::vector<CollectiveMember>& members) const {
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    std::uint64_t largest = 0;
    for (const CollectiveMember& member : members) {
      const MemberBytes bytes = trace_.bytes_of(collective, member);
      sent += bytes.sent;
      received += bytes.received;
      largest = std::max({largest, bytes.sent, bytes.received});
    }
    using enum CollectiveKind;
    const CollectiveKind kind = plain_kind(collective.kind);
    if (kind == bcast) return largest;
    if (kind == allgather || kind == alltoall) return received / members.size() / collective.member_count;
    return (kind == scatter || kind == reduce_scatter ? received : sent) / members.size();
  }

  Exporting& out_;
  const Trace& trace_;
  const std::vector<TrackId>& tracks_;
  ExternalSorter<ReplayAction>& actions_;
  std::unordered_map<ProcessId, std::uint32_t> ranks_;
  std::uint64_t serial_ = 0;
};

}  // namespace

void collect_replay_actions(Exporting& exporting, const std::vector<TrackId>& tracks,
                            ExternalSorter<ReplayAction>& actions) {
  ActionCollector(exporting, tracks, actions).collect();
}

}  // namespace rankscope
