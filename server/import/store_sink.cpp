#include "server/import/store_sink.h"

#include "common/error.h"
#include "server/base/pack.h"
#include "server/import/defining_sink.h"
#include "server/import/flow_joiner.h"
#include "server/import/halves.h"
#include "server/import/launch_joiner.h"
#include "server/import/loose_calls.h"
#include "server/import/message_pairing.h"
#include "server/store/attributes.h"

namespace rankscope {
namespace {

/// Neighbours in time share a shard, where they compress well.
constexpr std::uint64_t kEventsPerRun = 256;

/// Sources number their communicators and tracks from 0 or by a hash, so this far apart they do not meet.
constexpr int kSourceShift = 56;

/// A collective call that is waiting for its sequence number.
struct UnnumberedPiece : CollectivePiece {
  auto place() const { return std::tie(communicator, member.process, member.begin, sequence); }
  bool operator<(const UnnumberedPiece& other) const { return place() < other.place(); }
};

class ThreadSink final : public DefiningSink {
 public:
  ThreadSink(CheckedFileWriter& data, CheckedFileWriter& spill, std::uint32_t shards, const SortSpace& space,
             const Rules& rules)
      : scratch_folder_(space.folder),
        attributes_(data),
        spill_(spill, shards, space.bytes / 8),
        arrows_(catalog_, spill_, space.bytes / 32),
        launches_(arrows_, report_.warnings, space.share(4)),
        flows_(arrows_, report_.warnings, space.share(8)),
        context_{data, catalog_, function_names_.texts(), tree_, arrows_, spill_, report_.warnings, rules},
        loose_(context_, space.share(2)),
        unnumbered_(space.share(8)) {}

  void begin_part(PartShare share, PartDigests digests, std::function<void(double)> on_progress) override {
    share_ = share;
    report_ = {.part = share.part,
               .source = share.source,
               .is_main_share = share.of_sink.number + 1 == share.of_sink.count};
    digests_ = std::move(digests);
    digests_.hand_attributes_to(attributes_);
    context_.first_id = std::uint64_t{share.source} << kSourceShift;
    on_progress_ = std::move(on_progress);
    first_track_ = static_cast<std::uint32_t>(catalog_.tracks.size());
    serial_ = links_ = 0;
    dealt_tracks_ = 0;
    context_.infers_collectives = false;
    spill_.begin_part(share.part);
  }

  void end_part() override {
    for (OpenTrack& track : tracks_) {
      if (track.recorder) track.recorder->close(track.latest);
    }
    for (DefinedTrack& track : std::span(catalog_.tracks).subspan(first_track_)) {
      track.lane += track.info.lane;
      if (track.info.identity) {
        *track.info.identity += context_.first_id;
      } else if (share_.of_sink.count > 1) {  // The other shares' arrows must find it.
        track.info.identity = link_key(pack(std::pair(track.part, track.first_lane))).low;
      }
    }
    loose_.replay([&](std::uint32_t track) { return tracks_[track - first_track_].latest; },
                  [&] { progress(1); });
    tracks_.clear();
    launches_.end_part();
    flows_.end_part();
    arrows_.end_part();
    number_collectives();
    report_.is_main_share &= share_.of_reader.number == 0;
    catalog_.parts.push_back(std::move(report_));
  }

  WriterCatalog finish() override {
    catalog_.threads = {{.attribute_chunks = context_.file.append(attributes_.take_chunks())}};
    catalog_.spill = spill_.finish();
    return take_catalog();
  }

  TrackRef add_track(TrackInfo info, Arrival arrival) override {
    const auto place = static_cast<std::uint32_t>(tracks_.size());
    tracks_.push_back({arrival, info.kind == TrackKind::other
                                    ? report_.is_main_share
                                    : dealt_tracks_++ % share_.of_sink.count == share_.of_sink.number});
    catalog_.tracks.push_back({std::move(info), report_.part, place});
    return TrackRef{first_track_ + place};
  }
  Meaning meaning(FunctionRef function) override { return context_.meaning(number_of(function)); }
  AttributesRef attributes(std::string_view json) override {
    if (json.size() <= kMaxAttributeBytes) return AttributesRef{attributes_.add(json)};
    report_.warnings.add("attributes_too_long", "attributes of more than 16 MB were dropped");
    return AttributesRef::none;
  }

  // Each of the frequent calls is one function: a record that passes through memory stalls the processor.
  [[gnu::flatten]] void enter(TrackRef track, Time time, FunctionRef function,
                              AttributesRef attributes) override {
    OpenTrack& state = open(track);
    if (!state.recorder || !is_valid_time(time))
      return add_mark(track, time, number_of(function), attributes);
    state.latest = std::max(state.latest, time);
    state.recorder->enter(time, number_of(function), attributes);
  }
  [[gnu::flatten]] void leave(TrackRef track, Time time, AttributesRef attributes) override {
    OpenTrack& state = open(track);
    if (!state.recorder || !is_valid_time(time)) return add_mark(track, time, kNone, attributes);
    state.latest = std::max(state.latest, time);
    state.recorder->leave(time);
  }
  [[gnu::flatten]] void slot(TrackRef track, Interval time, FunctionRef function, AttributesRef attributes,
                             AttributesRef end_attributes) override {
    if (!valid(time.begin) || (time.end != kOpenEnd && !valid(time.end)) || !takes(track)) return;
    if (time.end < time.begin) {
      context_.warn("negative_length", "a call ends before it begins and was given no length",
                    number_of(track), time.begin);
      time.end = time.begin;
    }
    if (touch(track, time.end == kOpenEnd ? time.begin : time.end) != nullptr) misused("slot");
    loose_.add_slot({.track = number_of(track),
                     .function = number_of(function),
                     .time = time,
                     .attributes = attributes,
                     .end_attributes = end_attributes});
  }
  void sample(TrackRef track, Time time, ContextRef context) override {
    if (!valid(time) || !takes(track)) return;
    TrackRecorder* recorder = touch(track, time);
    if (recorder == nullptr) misused("sample");
    recorder->sample(time, number_of(context));
  }
  void close_track(TrackRef track, Time time) override {
    OpenTrack& state = open(track);
    if (is_valid_time(time)) state.latest = std::max(state.latest, time);
    if (state.recorder) std::exchange(state.recorder, nullptr)->close(state.latest);
    state.closed = true;
  }

  void map_track(TrackRef track, const MappedRecords& records) override {
    DefinedTrack& defined = catalog_.tracks.at(number_of(track));
    defined.sampled = open(track).closed = true;
    defined.layout.steps = records.count;
    defined.layout.steps_offset = records.offset;
    defined.layout.source = source_number(records);
  }

  [[gnu::flatten]] void send(const Channel& channel, Posting posting, const ArrowEnd& end,
                             std::uint64_t bytes) override {
    add_half(channel_half(Half::Side::send, of_source(channel), posting, end, bytes));
  }
  void cancel_send(const Channel& channel, Posting posting) override {
    add_half(channel_half(Half::Side::cancel, of_source(channel), posting, {posting.time}, 0));
  }
  [[gnu::flatten]] void receive(const Channel& channel, Posting posting, const ArrowEnd& end,
                                std::optional<std::uint64_t> bytes) override {
    add_half(
        channel_half(Half::Side::receive, of_source(channel), posting, end, bytes.value_or(kUnknownBytes)));
  }
  void send_in_call(const Channel& channel, Posting posting, const KnownEnd& end,
                    std::uint64_t bytes) override {
    add_known_half(channel_half(Half::Side::send, of_source(channel), posting, end.end, bytes), end);
  }
  void receive_in_call(const Channel& channel, Posting posting, const KnownEnd& end,
                       std::optional<std::uint64_t> bytes) override {
    add_known_half(channel_half(Half::Side::receive, of_source(channel), posting, end.end,
                                bytes.value_or(kUnknownBytes)),
                   end);
  }
  [[gnu::flatten]] void link_start(LinkKey key, const ArrowEnd& end, const LinkInfo& info) override {
    add_link_end(Half::Side::link_start, key, end, info);
  }
  [[gnu::flatten]] void link_end(LinkKey key, const ArrowEnd& end, const LinkInfo& info) override {
    add_link_end(Half::Side::link_end, key, end, info);
  }
  void flow_step(LinkKey key, const ArrowEnd& place, FlowStep step) override {
    if (keeps(place.time)) flows_.add({key, place, serial_++, step});
  }
  void arrow(const KnownEnd& from, const KnownEnd& to, Time receive_posted, const LinkInfo& info) override {
    if (!keeps(from.end.time) || !keeps(to.end.time)) return;
    arrows_.add(Message{known_end(from), known_end(to), receive_posted, info.bytes.value_or(0), info.tag,
                        number_of(info.label), info.kind});
  }
  [[gnu::flatten]] void launch(std::uint64_t correlation, const KnownEnd& call, TextRef label) override {
    if (!keeps(call.end.time)) return;
    const bool is_bare = call.function == FunctionRef::none;
    launches_.add({correlation, false, is_bare, !is_bare && meaning(call.function).role == Role::launch,
                   number_of(label), known_end(call)});
  }
  [[gnu::flatten]] void launched_work(std::uint64_t correlation, const KnownEnd& work) override {
    if (!keeps(work.end.time)) return;
    launches_.add({correlation, true, work.function == FunctionRef::none, false, kNone, known_end(work)});
  }

  [[gnu::flatten]] void collective(const CollectiveCall& call) override {
    if (!keeps(call.time.begin) || !keeps(call.time.end)) return;
    CollectivePiece piece{
        call.communicator + context_.first_id,
        call.sequence.value_or(call.grouping == Grouping::numbered ? serial_++ : kNoSequence),
        call.kind,
        {call.time.begin, std::max(call.time.begin, call.time.end), kNone, number_of(call.track),
         number_of(call.function), call.bytes_sent, call.bytes_received},
        number_of(call.communicator_name),
        number_of(call.root)};
    if (call.track != TrackRef::none) {
      const auto& recorder = open(call.track).recorder;
      if (call.function == FunctionRef::none && recorder) piece.member.function = recorder->innermost();
      piece.member.process = number_of(info(call.track).process);
    }
    if (call.grouping != Grouping::numbered) return spill_.add({piece, call.grouping});
    if (call.sequence) return spill_piece(piece);
    unnumbered_.add({piece});
  }
  void set_counter(CounterRef counter, Time time, double value) override {
    change_counter(counter, time, value, false);
  }
  void add_to_counter(CounterRef counter, Time time, double change) override {
    change_counter(counter, time, change, true);
  }
  void marker(const ArrowEnd& place, TextRef name, AttributesRef attributes) override {
    if (!keeps(place.time)) return;
    spill_.add(markers_++ / kEventsPerRun,
               Marker{place.time, number_of(place.process), number_of(place.track), number_of(name),
                      report_.part, serial_++, 0, static_cast<std::uint64_t>(attributes)});
  }

  void infer_collectives() override { report_.infers_collectives = context_.infers_collectives = true; }
  std::string scratch_folder() const override { return scratch_folder_; }
  std::string unpacked_file() const override { return share_.unpacked_file; }
  void progress(double fraction) override { on_progress_(fraction); }
  double wanted_fraction() const override { return share_.wanted_fraction; }

  bool takes(TrackRef track) const override {
    return track == TrackRef::none ? report_.is_main_share
                                   : tracks_.at(number_of(track) - first_track_).is_own;
  }
  void warn_of_event(WarningKind kind, std::string_view what, Time time, std::string_view place) override {
    report_.warnings.add(kind, Incident{std::string(what), time, std::string(place)}, 1);
  }
  Share own_share() const override { return share_.of_reader; }
  void move_to(std::uint64_t offset) override { report_.warnings.move_to(serial_ = offset); }
  std::size_t digest_count() const override { return digests_.count(); }
  Digest digest(std::size_t stripe) const override { return digests_.stripe(stripe); }

 private:
  struct alignas(32) OpenTrack {  // So that finding one takes no division.
    Arrival arrival;
    bool is_own;
    bool closed = false;
    Time latest = -kTimeLimit;
    std::unique_ptr<TrackRecorder> recorder;  ///< In order only, from its first call on.
  };

  [[noreturn, gnu::noinline]] static void misused(std::string_view call) {
    fail(ErrorCode::internal, "internal error: a reader called {} on a track that cannot take it", call);
  }

  bool valid(Time time) {
    if (!is_valid_time(time)) warn_of_time(time);
    return is_valid_time(time);
  }
  [[gnu::cold, gnu::noinline]] void warn_of_time(Time time) {
    if (!report_.is_main_share) return;
    report_.warnings.add_lazily("time_out_of_range", std::nullopt, [&] {
      return fmt::format("an event lies more than 146 years from the origin and was dropped (first at {} ns)",
                         time);
    });
  }

  /// For an event that is no call.
  bool keeps(Time time) { return report_.is_main_share && valid(time); }

  OpenTrack& open(TrackRef track) { return tracks_.at(number_of(track) - first_track_); }

  /// Notes a call's time. Returns the track's recorder, or null if its calls come in any order.
  TrackRecorder* touch(TrackRef track, Time time) {
    OpenTrack& state = open(track);
    state.latest = std::max(state.latest, time);
    if (!state.recorder && state.arrival == Arrival::in_order) begin_recording(track);
    return state.recorder.get();
  }
  [[gnu::cold, gnu::noinline]] void begin_recording(TrackRef track) {
    if (open(track).closed) misused("enter, leave or sample");
    open(track).recorder = std::make_unique<TrackRecorder>(context_, number_of(track));
  }

  /// A begin, or with the function kNone an end, on a track in any state.
  [[gnu::noinline]] void add_mark(TrackRef track, Time time, FunctionId function, AttributesRef attributes) {
    if (!valid(time) || !takes(track)) return;
    TrackRecorder* const recorder = touch(track, time);
    if (recorder == nullptr) return loose_.add_mark(number_of(track), time, function, attributes);
    function == kNone ? recorder->leave(time) : recorder->enter(time, function, attributes);
  }

  Channel of_source(Channel channel) const {
    channel.communicator += context_.first_id;
    return channel;
  }

  void add_link_end(Half::Side side, LinkKey key, const ArrowEnd& end, const LinkInfo& info) {
    add_half(link_half(side, key, end, info, info.place.value_or(links_++)));
  }

  void add_known_half(Half half, KnownEnd known) {
    if (!keeps(known.end.time)) return;
    known.end.process = ProcessRef{half.end.process};
    half.end = known_end(known);
    arrows_.add(half);
  }

  void add_half(Half half) {
    if (!valid(half.end.time)) return;
    const bool needs_call = half.end.track != kNone && half.kind == ArrowKind::message;
    if (!takes(needs_call ? TrackRef{half.end.track} : TrackRef::none)) return;
    // The ends of a flow are paired by time, and those of a divided part lie in different shares.
    if (half.side >= Half::Side::link_start && half.kind != ArrowKind::flow && share_.of_sink.count == 1)
      arrows_.announce(half);
    if (needs_call) {
      const OpenTrack& track = open(TrackRef{half.end.track});
      if (track.recorder) return track.recorder->add_end(half);
      if (track.arrival == Arrival::any_order) return loose_.add_end(half);
    }
    arrows_.add(Half(half));  // Only this copy need lie in memory.
  }

  [[gnu::noinline]] void spill_piece(const CollectivePiece& piece) {
    spill_.add(piece.communicator * 0x9e3779b1 + piece.sequence / 16, piece);
  }
  void number_collectives() {
    CollectivePiece last{.sequence = UINT64_MAX};
    while (const UnnumberedPiece* next = unnumbered_.next()) {
      const bool follows =
          next->communicator == last.communicator && next->member.process == last.member.process;
      const std::uint64_t sequence = follows ? last.sequence + 1 : 0;
      last = static_cast<const CollectivePiece&>(*next);
      last.sequence = sequence;
      spill_piece(last);
    }
    unnumbered_.clear();
  }

  void change_counter(CounterRef counter, Time time, double value, bool adds) {
    if (!keeps(time)) return;
    DefinedCounter& defined = catalog_.counters.at(number_of(counter));
    if (!std::isfinite(value)) {
      return report_.warnings.add_lazily("counter_not_finite", time, [&] {
        return Incident{fmt::format("a value of {} is no finite number and was dropped", defined.info.name),
                        time};
      });
    }
    defined.has_values = true;
    spill_.add(number_of(counter),
               CounterChange{number_of(counter), adds, serial_++, CounterSample::of(time, value)});
  }

  std::string scratch_folder_;
  AttributeWriter attributes_;
  std::uint64_t markers_ = 0;

  // Of the part being read.
  PartShare share_;
  PartDigests digests_;
  std::function<void(double)> on_progress_;
  std::uint32_t first_track_ = 0;
  std::vector<OpenTrack> tracks_;
  std::uint32_t dealt_tracks_ = 0;
  std::uint64_t serial_ = 0;
  std::uint64_t links_ = 0;  ///< Counts the ends of all shares, so that they can be put in order again.

  SpillWriter spill_;
  ArrowRouter arrows_;
  LaunchJoiner launches_;
  FlowJoiner flows_;
  RecorderContext context_;
  LooseCalls loose_;
  ExternalSorter<UnnumberedPiece> unnumbered_;
};

}  // namespace

std::unique_ptr<StoreSink> StoreSink::make(CheckedFileWriter& data, CheckedFileWriter& spill,
                                           std::uint32_t shards, const SortSpace& space, const Rules& rules) {
  return std::make_unique<ThreadSink>(data, spill, shards, space, rules);
}

}  // namespace rankscope
