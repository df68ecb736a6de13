#include "server/import/shard_sorter.h"

#include "server/import/external_sorter.h"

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

/// Writes the samples of one counter, with a summary of each block.
class CounterWriter {
 public:
  CounterWriter(CheckedFileWriter& file, bool accumulated)
      : file_(file), table_(file), accumulated_(accumulated) {}

  void add(const CounterSample& sample) {
    table_.add(sample);
    if (count_++ % kTableBlockRecords == 0) return summaries_.push_back({sample, sample, {}});
    CounterSummary& summary = summaries_.back();
    summary.levels.add(CounterLevels::between(summary.last, sample, accumulated_),
                       sample.time - summary.last.time);
    summary.last = sample;
  }
  CounterLayout finish() { return {table_.finish(), file_.append(summaries_).offset}; }

 private:
  CheckedFileWriter& file_;
  RecordTableWriter<CounterSample> table_;
  bool accumulated_;
  std::uint64_t count_ = 0;
  std::vector<CounterSummary> summaries_;
};

}  // namespace

class ShardSorter::State {
 public:
  State(const Trace& draft, const SpillPlan& plan, CheckedFileWriter& file, const SortSpace& space)
      : draft_(draft),
        plan_(plan),
        file_(file),
        space_(space.share(6)),
        sends_(space_),
        receives_(space_),
        messages_(space_) {}

  EventOutcome sort(std::uint32_t shard, std::span<const ShardChunk> chunks, const Worker& worker) {
    chunks_ = chunks;
    worker_ = &worker;
    outcome_ = {};
    ShardRecord record;
    match_channels();
    write_arrows(record);
    record.collectives = write_collectives();
    record.markers = write_markers();
    write_counters();
    outcome_.shards.emplace_back(shard, record);
    return std::move(outcome_);
  }

 private:
  /// What translates a spilled record.
  struct Origin {
    const Translation& numbers;
    Time shift;
    std::uint32_t writer;

    void translate(MessageEnd& end) const {
      for (Time* time : {&end.time, &end.call_begin, &end.call_end}) move(*time);
      numbers.place(end.process, end.track);
      end.function = Translation::look_up(numbers.functions, end.function);
    }
    void move(Time& time) const { time = shifted(time, shift); }
    void translate_text(StringId& text) const { text = Translation::look_up(numbers.texts, text); }
  };

  template <class Record, class Visit>
  void for_each_spilled(Visit visit) const {
    for (const auto& [file, chunk, writer] : chunks_) {
      if (chunk.kind != kSpillKind<Record>) continue;
      worker_->check();
      RecordDecoder<Spilled<Record>> decoder(file.read(chunk.offset, chunk.size));
      for (Spilled<Record> spilled; decoder.next(spilled);) {
        visit(spilled.record, Origin{plan_.writers[writer], plan_.part_shifts[spilled.part], writer});
      }
    }
  }

  template <class Record>
  Extent write_table(ExternalSorter<Record>& sorter, Hull& hull, std::uint64_t& count) {
    RecordTableWriter<Record> table(file_);
    for (; const Record* record = sorter.next(); ++count) {
      table.add(*record);
      hull.add(record->extent());
    }
    sorter.clear();
    return table.finish();
  }

  void add_message(const Message& message) {
    messages_.add({message});
    outcome_.counts.message_bytes += message.bytes;
    if (message.to.time < message.from.time && message.kind == ArrowKind::message) {
      outcome_.backward.add({1, message.to.time, message.from.process, message.to.process});
    }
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
    for_each_spilled<Half>([&](Half& half, const Origin& origin) {
      origin.translate(half.end);
      origin.move(half.posting.time);
      const std::uint64_t own = half.end.process;
      const std::uint64_t peer = Translation::look_up(origin.numbers.processes, half.peer);
      const bool receives = half.side == Half::Side::receive;
      (receives ? receives_ : sends_)
          .add({receives ? own << 32 | peer : peer << 32 | own, half.key, half.posting, half.end, half.bytes,
                half.side});
    });
    const ChannelEnd* send = next_send();
    const ChannelEnd* receive = receives_.next();
    while (send != nullptr || receive != nullptr) {
      const auto order = send == nullptr      ? std::strong_ordering::greater
                         : receive == nullptr ? std::strong_ordering::less
                                              : send->channel() <=> receive->channel();
      if (std::is_eq(order)) {
        // A blocking receive is recorded when it completes, but was posted when its call began.
        add_message({send->end, receive->end, std::min(receive->posting.time, receive->end.call_begin),
                     send->bytes, static_cast<std::int64_t>(send->key.low)});
      }
      if (std::is_lt(order)) outcome_.lone_sends.add(send->incident());
      if (std::is_gt(order)) outcome_.lone_receives.add(receive->incident());
      if (std::is_lteq(order)) send = next_send();
      if (std::is_gteq(order)) receive = receives_.next();
    }
    sends_.clear();
    receives_.clear();
  }

  void write_arrows(ShardRecord& record) {
    ExternalSorter<KeyedMessage> flows(space_);
    for_each_spilled<Message>([&](Message& arrow, const Origin& origin) {
      origin.translate(arrow.from);
      origin.translate(arrow.to);
      origin.move(arrow.posted);
      origin.translate_text(arrow.label);
      if (arrow.kind == ArrowKind::flow) return flows.add({arrow});
      add_message(arrow);
    });
    record.messages = write_table(messages_, outcome_.messages, outcome_.counts.messages);
    record.flows = write_table(flows, outcome_.others, outcome_.counts.flows);
  }

  Extent write_collectives() {
    ExternalSorter<CollectivePiece> pieces(space_);
    for_each_spilled<CollectivePiece>([&](CollectivePiece& piece, const Origin& origin) {
      origin.move(piece.member.begin);
      origin.move(piece.member.end);
      origin.numbers.place(piece.member.process, piece.member.track);
      piece.member.function = Translation::look_up(origin.numbers.functions, piece.member.function);
      piece.root = Translation::look_up(origin.numbers.processes, piece.root);
      origin.translate_text(piece.communicator_name);
      origin.translate_text(piece.operation);
      pieces.add(piece);
    });
    ExternalSorter<Collective> collectives(space_);
    RecordEncoder<CollectiveMember> members;
    for (const CollectivePiece* piece = pieces.next(); piece != nullptr; members.clear()) {
      Collective whole{piece->member.begin, piece->member.end,        piece->communicator,
                       piece->sequence,     piece->communicator_name, piece->operation};
      for (;
           piece != nullptr && piece->communicator == whole.communicator && piece->sequence == whole.sequence;
           piece = pieces.next()) {
        members.add(piece->member);
        whole.end = std::max(whole.end, piece->member.end);
        whole.root = std::min(whole.root, piece->root);
        whole.bytes += piece->member.bytes_sent;
      }
      const Extent extent = file_.append(members.bytes());
      whole.member_count = static_cast<std::uint32_t>(members.count());
      whole.members_file = file_.number();
      whole.members_offset = extent.offset;
      whole.members_size = extent.size;
      collectives.add(whole);
    }
    return write_table(collectives, outcome_.others, outcome_.counts.collectives);
  }

  Extent write_markers() {
    ExternalSorter<Marker> markers(space_);
    for_each_spilled<Marker>([&](Marker& marker, const Origin& origin) {
      origin.move(marker.time);
      origin.numbers.place(marker.process, marker.track);
      origin.translate_text(marker.name);
      marker.writer = origin.writer;
      markers.add(marker);
    });
    return write_table(markers, outcome_.others, outcome_.counts.markers);
  }

  void write_counters() {
    ExternalSorter<CounterChange> changes(space_);
    for_each_spilled<CounterChange>([&](CounterChange& change, const Origin& origin) {
      origin.move(change.sample.time);
      change.counter = origin.numbers.counters[change.counter];
      changes.add(change);
    });
    for (const CounterChange* change = changes.next(); change != nullptr;) {
      const std::uint32_t counter = change->counter;
      CounterWriter writer(file_, draft_.counters()[counter].accumulated != 0);
      for (double value = 0; change != nullptr && change->counter == counter;) {
        const Time time = change->sample.time;
        for (; change != nullptr && change->counter == counter && change->sample.time == time;
             change = changes.next()) {
          value = change->sample.value() + (change->adds ? value : 0);
        }
        writer.add(CounterSample::of(time, value));
        outcome_.others.add(Interval{time, time});
      }
      outcome_.counters.emplace_back(counter, writer.finish());
    }
  }

  const Trace& draft_;
  const SpillPlan& plan_;
  CheckedFileWriter& file_;
  SortSpace space_;
  // Kept between shards, since fresh memory costs as much as sorting in it.
  ExternalSorter<ChannelEnd> sends_;
  ExternalSorter<ChannelEnd> receives_;
  ExternalSorter<KeyedMessage> messages_;
  // Of the shard being sorted.
  std::span<const ShardChunk> chunks_;
  const Worker* worker_ = nullptr;
  EventOutcome outcome_;
};

ShardSorter::ShardSorter(const Trace& draft, const SpillPlan& plan, CheckedFileWriter& file,
                         const SortSpace& space)
    : state_(std::make_unique<State>(draft, plan, file, space)) {}

ShardSorter::~ShardSorter() = default;

EventOutcome ShardSorter::sort(std::uint32_t shard, std::span<const ShardChunk> chunks,
                               const Worker& worker) {
  return state_->sort(shard, chunks, worker);
}

}  // namespace rankscope
