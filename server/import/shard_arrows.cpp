#include "server/import/shard_arrows.h"

#include "server/import/message_pairing.h"

namespace rankscope {
namespace {

struct ChannelEnd {
  std::uint64_t processes;  ///< receiver << 32 | sender
  LinkKey key;
  Posting posting;
  MessageEnd end;
  std::uint64_t bytes;
  Half::Side side;

  /// Channels are in the order of a hash, so that each has a bucket to itself, where its ends are in order
  /// already.
  std::int64_t sort_key() const {
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    return static_cast<std::int64_t>(
        (std::rotl(processes * kOdd, 29) + std::rotl(key.high * kOdd, 47) + key.low) * kOdd);
  }
  auto channel() const { return std::tuple(sort_key(), processes, key.high, key.low); }
  Incidents incident() const {
    return {1, end.time, static_cast<ProcessId>(processes), static_cast<ProcessId>(processes >> 32)};
  }
  /// A cancellation comes just before its send.
  bool operator<(const ChannelEnd& other) const {
    if (processes != other.processes || key != other.key) return channel() < other.channel();
    if (posting.time != other.posting.time) return posting.time < other.posting.time;
    return std::tie(posting.serial, side, end, bytes) <
           std::tie(other.posting.serial, other.side, other.end, other.bytes);
  }
};

struct KeyedMessage : Message {
  Time sort_key() const { return extent().begin; }
};

/// Tells, in fixed memory, of most channels that their sends and receives have the same number and sizes.
/// Those need not be held in memory to be paired.
class ChannelBalance {
 public:
  void add(const ChannelEnd& end) {
    const std::uint64_t bytes = end.side == Half::Side::cancel ? 0 : end.bytes;
    const auto key = static_cast<std::uint64_t>(end.sort_key());
    const std::uint64_t mixed = (key ^ std::rotl(bytes * 0x9e3779b97f4a7c15, 32)) | 1;
    const std::uint64_t weight = mixed * std::rotl(mixed, 31);
    sums_[key >> kShift] += end.side == Half::Side::send ? weight : -weight;
  }
  bool holds_for(const ChannelEnd& end) const {
    return sums_[static_cast<std::uint64_t>(end.sort_key()) >> kShift] == 0;
  }

 private:
  static constexpr int kShift = 64 - 10;
  std::array<std::uint64_t, 1024> sums_{};
};

}  // namespace

class ShardArrows::State {
 public:
  explicit State(const SortSpace& space)
      : sends_(space), receives_(space), messages_(space), unreceived_(space) {}

  void write(ShardWork& shard) {
    shard_ = &shard;
    EventOutcome& outcome = shard.outcome;
    match_channels();
    ExternalSorter<KeyedMessage> flows(shard.space);
    shard.for_each_spilled<Message>([&](Message& arrow, const SpillOrigin& origin) {
      origin.translate(arrow.from);
      origin.translate(arrow.to);
      origin.move(arrow.posted);
      origin.translate_text(arrow.label);
      if (is_flow(arrow.kind)) return flows.add({arrow});
      if (arrow.kind == ArrowKind::unreceived_send) return unreceived_.add({arrow});
      add_message(arrow);
    });
    shard.record.messages = shard.write_table(messages_, outcome.messages, outcome.counts.messages);
    shard.record.flows = shard.write_table(flows, outcome.others, outcome.counts.flows);
    std::uint64_t unreceived = 0;
    shard.record.unreceived_sends = shard.write_table(unreceived_, outcome.others, unreceived);
  }

 private:
  void add_message(const Message& message) {
    messages_.add({message});
    shard_->outcome.counts.message_bytes += message.bytes;
    if (message.to.time < message.from.time && message.kind == ArrowKind::message) {
      shard_->outcome.backward.add({1, message.to.time, message.from.process, message.to.process});
    }
  }
  void add_pair(const ChannelEnd& send, const ChannelEnd& receive) {
    // A blocking receive is recorded when it completes, but was posted when its call began.
    add_message({send.end, receive.end, std::min(receive.posting.time, receive.end.call_begin), send.bytes,
                 static_cast<std::int64_t>(send.key.low)});
  }
  void add_lone_send(const ChannelEnd& send) {
    shard_->outcome.lone_sends.add(send.incident());
    const Time time = send.end.time;
    unreceived_.add({{send.end,
                      {time, time, time, static_cast<ProcessId>(send.processes >> 32)},
                      time,
                      send.bytes,
                      static_cast<std::int64_t>(send.key.low),
                      kNone,
                      ArrowKind::unreceived_send}});
  }

  const ChannelEnd* next_send() {
    const ChannelEnd* send = sends_.next();
    while (send != nullptr && send->side == Half::Side::cancel) {
      const ChannelEnd cancel = *send;
      send = sends_.next();
      if (send != nullptr && send->side == Half::Side::send && send->channel() == cancel.channel() &&
          send->posting.time == cancel.posting.time && send->posting.serial == cancel.posting.serial) {
        send = sends_.next();
      }
    }
    return send;
  }

  void match_channels() {
    ChannelBalance balance;
    shard_->for_each_spilled<Half>([&](Half& half, const SpillOrigin& origin) {
      origin.translate(half.end);
      origin.move(half.posting.time);
      const std::uint64_t own = half.end.process;
      const std::uint64_t peer = Translation::look_up(origin.numbers.processes, half.peer);
      const bool receives = half.side == Half::Side::receive;
      const ChannelEnd end{receives ? own << 32 | peer : peer << 32 | own,
                           half.key,
                           half.posting,
                           half.end,
                           half.bytes,
                           half.side};
      balance.add(end);
      (receives ? receives_ : sends_).add(end);
    });
    send_ = next_send();
    receive_ = receives_.next();
    while (send_ != nullptr || receive_ != nullptr) {
      const auto order = send_ == nullptr      ? std::strong_ordering::greater
                         : receive_ == nullptr ? std::strong_ordering::less
                                               : send_->channel() <=> receive_->channel();
      if (std::is_eq(order) && !balance.holds_for(*send_)) {
        match_incomplete_channel();
        continue;
      }
      if (std::is_eq(order)) add_pair(*send_, *receive_);
      if (std::is_lt(order)) add_lone_send(*send_);
      if (std::is_gt(order)) shard_->outcome.lone_receives.add(receive_->incident());
      if (std::is_lteq(order)) send_ = next_send();
      if (std::is_gteq(order)) receive_ = receives_.next();
    }
    sends_.clear();
    receives_.clear();
  }

  void match_incomplete_channel() {
    const auto channel = send_->channel();
    std::vector<ChannelEnd> sends;
    std::vector<ChannelEnd> receives;
    for (; send_ != nullptr && send_->channel() == channel; send_ = next_send()) sends.push_back(*send_);
    for (; receive_ != nullptr && receive_->channel() == channel; receive_ = receives_.next())
      receives.push_back(*receive_);
    const auto sized = [](const std::vector<ChannelEnd>& ends) {
      std::vector<SizedEnd> result(ends.size());
      std::ranges::transform(ends, result.begin(), [](auto& one) { return SizedEnd{one.end, one.bytes}; });
      return result;
    };
    const std::vector<std::uint32_t> partners =
        pair_messages(sized(sends), sized(receives),
                      {recorded_until(sends.back().end), recorded_until(receives.back().end)});
    std::vector<bool> is_paired(sends.size());
    for (std::size_t i = 0; i < receives.size(); ++i) {
      if (partners[i] == kNone) {
        shard_->outcome.lone_receives.add(receives[i].incident());
        continue;
      }
      is_paired[partners[i]] = true;
      add_pair(sends[partners[i]], receives[i]);
    }
    for (std::size_t i = 0; i < sends.size(); ++i) {
      if (!is_paired[i]) add_lone_send(sends[i]);
    }
  }

  Time recorded_until(const MessageEnd& end) const {
    return end.track == kNone ? end.time : shard_->draft.layout(end.track).end;
  }

  ExternalSorter<ChannelEnd> sends_;
  ExternalSorter<ChannelEnd> receives_;
  ExternalSorter<KeyedMessage> messages_;
  ExternalSorter<KeyedMessage> unreceived_;
  // Of the shard being written.
  ShardWork* shard_ = nullptr;
  const ChannelEnd* send_ = nullptr;
  const ChannelEnd* receive_ = nullptr;
};

ShardArrows::ShardArrows(const SortSpace& space) : state_(std::make_unique<State>(space)) {}

ShardArrows::~ShardArrows() = default;

void ShardArrows::write(ShardWork& shard) { state_->write(shard); }

}  // namespace rankscope
