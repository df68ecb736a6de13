#include "server/import/shard_arrows.h"

#include <map>

#include "server/import/kernel_pairing.h"
#include "server/import/link_matcher.h"

namespace rankscope {
namespace {

struct ChannelEnd {
  std::uint64_t processes;  ///< receiver << 32 | sender
  LinkKey key;
  Posting posting;
  MessageEnd end;
  std::uint64_t bytes;
  Half::Side side;
  std::uint32_t kernel_part;  ///< For a kernel in the file of one rank, that part; else kNone.

  /// Channels are in the order of a hash, so that each has a bucket to itself, where its ends are in order
  /// already.
  std::int64_t sort_key() const {
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    return static_cast<std::int64_t>(
        (std::rotl(processes * kOdd, 29) + std::rotl(key.high * kOdd, 47) + key.low) * kOdd);
  }
  auto channel() const { return std::tuple(sort_key(), processes, key.high, key.low); }
  bool shares_channel(const ChannelEnd& other) const {
    return processes == other.processes && key == other.key;
  }
  Incidents incident() const {
    return {1, end.time, static_cast<ProcessId>(processes), static_cast<ProcessId>(processes >> 32)};
  }
  /// A cancellation comes just before its send.
  bool operator<(const ChannelEnd& other) const {
    if (!shares_channel(other)) return channel() < other.channel();
    if (posting.time != other.posting.time) return posting.time < other.posting.time;
    return std::tie(posting.serial, side, end, bytes) <
           std::tie(other.posting.serial, other.side, other.end, other.bytes);
  }
};

using ChannelEnds = std::vector<ChannelEnd>;

std::vector<SizedEnd> sized(const ChannelEnds& ends) {
  std::vector<SizedEnd> result(ends.size());
  std::ranges::transform(ends, result.begin(), [](auto& one) { return SizedEnd{one.end, one.bytes}; });
  return result;
}

std::vector<ChannelEnds> by_part(const ChannelEnds& kernels) {
  std::map<std::uint32_t, ChannelEnds> parts;
  for (const ChannelEnd& end : kernels) parts[end.kernel_part].push_back(end);
  std::vector<ChannelEnds> files;
  files.reserve(parts.size());
  for (auto& [part, ends] : parts) files.push_back(std::move(ends));
  return files;
}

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
      : sends_(space), receives_(space), links_(space), messages_(space), unreceived_(space) {}

  void write(ShardWork& shard) {
    shard_ = &shard;
    EventOutcome& outcome = shard.outcome;
    match_channels();
    ExternalSorter<KeyedMessage> flows(shard.space);
    const auto add = [&](const Message& arrow) {
      if (is_flow(arrow.kind)) return flows.add({arrow});
      if (arrow.kind == ArrowKind::unreceived_send) return unreceived_.add({arrow});
      add_message(arrow);
    };
    shard.for_each<Message>([&](const Message& arrow, std::uint32_t /*part*/) { add(arrow); });
    links_.match(shard, add);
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
    add_lone_send(send, static_cast<ProcessId>(send.processes >> 32));
  }
  void add_lone_send(const ChannelEnd& send, ProcessId receiver) {
    shard_->outcome.lone_sends.add(send.incident());
    const Time time = send.end.time;
    unreceived_.add({{send.end,
                      {time, time, time, receiver},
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
      if (send != nullptr && send->side == Half::Side::send && send->shares_channel(cancel) &&
          send->posting.time == cancel.posting.time && send->posting.serial == cancel.posting.serial) {
        send = sends_.next();
      }
    }
    return send;
  }

  void match_channels() {
    ChannelBalance balance;
    shard_->for_each<Half>([&](const Half& half, std::uint32_t part) {
      const std::uint32_t rank = shard_->plan.parts[part].rank;
      const bool is_kernel =
          rank != kNone && half.end.track != kNone && shard_->draft.track(half.end.track).side() == Side::gpu;
      // A kernel names its peer by rank, and only the times tell which replica that is.
      const std::uint64_t own = is_kernel ? rank : half.end.process;
      const std::uint64_t peer = half.peer;
      const bool receives = half.side == Half::Side::receive;
      const ChannelEnd end{receives ? own << 32 | peer : peer << 32 | own,
                           half.key,
                           half.posting,
                           half.end,
                           half.bytes,
                           half.side,
                           is_kernel ? part : kNone};
      balance.add(end);
      (receives ? receives_ : sends_).add(end);
    });
    send_ = next_send();
    receive_ = receives_.next();
    while (send_ != nullptr || receive_ != nullptr) {
      const auto order = send_ == nullptr                   ? std::strong_ordering::greater
                         : receive_ == nullptr              ? std::strong_ordering::less
                         : send_->shares_channel(*receive_) ? std::strong_ordering::equal
                                                            : send_->channel() <=> receive_->channel();
      if (std::is_eq(order) && (send_->kernel_part != kNone || !balance.holds_for(*send_))) {
        match_whole_channel();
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

  void match_whole_channel() {
    const auto channel = send_->channel();
    ChannelEnds sends;
    ChannelEnds receives;
    for (; send_ != nullptr && send_->channel() == channel; send_ = next_send()) sends.push_back(*send_);
    for (; receive_ != nullptr && receive_->channel() == channel; receive_ = receives_.next())
      receives.push_back(*receive_);
    const auto is_kernel = [](const ChannelEnd& end) { return end.kernel_part != kNone; };
    if (std::ranges::all_of(sends, is_kernel) && std::ranges::all_of(receives, is_kernel)) {
      match_kernels(by_part(sends), by_part(receives));
    } else {
      match_calls(sends, receives);
    }
  }

  std::vector<RecordedKernels> recorded_kernels(const std::vector<ChannelEnds>& files) const {
    std::vector<RecordedKernels> all;
    for (const ChannelEnds& ends : files) {
      const PartPlan& part = shard_->plan.parts[ends.front().kernel_part];
      all.push_back({sized(ends), part.recorded, part.steps, part.run});
    }
    return all;
  }

  void match_kernels(const std::vector<ChannelEnds>& sends, const std::vector<ChannelEnds>& receives) {
    const auto partners = pair_kernels(recorded_kernels(sends), recorded_kernels(receives));
    std::vector<std::vector<bool>> is_paired;
    is_paired.reserve(sends.size());
    for (const ChannelEnds& ends : sends) is_paired.emplace_back(ends.size());
    std::vector receivers(sends.size(), static_cast<ProcessId>(sends.front().front().processes >> 32));
    for (std::size_t file = 0; file < receives.size(); ++file) {
      for (std::size_t i = 0; const ChannelEnd& receive : receives[file]) {
        const KernelPlace send = partners[file][i++];
        if (send.file == kNone) {
          shard_->outcome.lone_receives.add(receive.incident());
          continue;
        }
        is_paired[send.file][send.end] = true;
        receivers[send.file] = receive.end.process;
        add_pair(sends[send.file][send.end], receive);
      }
    }
    for (std::size_t file = 0; file < sends.size(); ++file) {
      for (std::size_t i = 0; i < sends[file].size(); ++i) {
        if (!is_paired[file][i]) add_lone_send(sends[file][i], receivers[file]);
      }
    }
  }

  void match_calls(const ChannelEnds& sends, const ChannelEnds& receives) {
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
  LinkMatcher links_;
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
