#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/time.h"
#include "server/model/roles.h"
#include "server/model/warning_kinds.h"

namespace rankscope {

/// Handles that a TraceSink gives out. They hold until the end of the part being read.
enum class ProcessRef : std::uint32_t { none = kNone };
enum class TrackRef : std::uint32_t { none = kNone };
enum class FunctionRef : std::uint32_t { none = kNone };
enum class ContextRef : std::uint32_t { idle = 0 };
enum class CounterRef : std::uint32_t {};
enum class TextRef : std::uint32_t { none = kNone };
enum class AttributesRef : std::uint64_t { none = UINT64_MAX };

/// Processes with one rank, or without a rank and with one key, are one process, across parts too.
/// Those without a rank are numbered after the highest rank, in the natural order of their keys.
struct ProcessInfo {
  std::optional<std::uint32_t> rank;
  std::string key;
  std::string name;  ///< Empty: "rank N" or "process N".
  std::string host;
  /// Which of the files that claim its rank it comes from. They are one process if they follow each other,
  /// and replicas if they were recorded at once.
  std::uint32_t recording = 0;
};

/// A process's tracks are ordered by kind (threads, GPU streams, others), then `order`, then name.
/// Its first thread counts as its main one.
struct TrackInfo {
  ProcessRef process = ProcessRef::none;
  std::string name;  ///< Without the process: "Master thread", "stream 7". May be empty.
  TrackKind kind = TrackKind::thread;
  std::int64_t order = 0;
  std::optional<std::int64_t> thread;  ///< The source's own ids, where it has them.
  std::optional<std::int64_t> pid;
  std::optional<std::int64_t> tid;
  std::optional<std::uint32_t> device;  ///< Of a GPU stream, among those of its host. Absent: 0.
  std::uint32_t recording = 0;          ///< Only from a store or an export: as it is numbered there.
  /// Slots of the first lane that overlap their successor by no more than this are cut back to it.
  Time overlap_tolerance = 0;
  /// Lets other parts name this track: those with one identity are one track. Only one may have slots.
  std::optional<std::uint64_t> identity;
  /// From a source that has put an in-order track's overlapping slots in lanes itself, such as a store.
  std::uint32_t lane = 0;
  /// When it was recorded, if that began before its first call or went on after its last.
  std::optional<Interval> life;
};

/// What a source says about a function.
struct FunctionInfo {
  MeaningHints hints;
  std::optional<std::uint32_t> color;  ///< 0xRRGGBB.
  std::string source_file;
  std::uint32_t source_line = 0;
};

/// How a track's calls reach the sink.
enum class Arrival {
  in_order,   ///< `enter` and `leave`, or `sample`, at times that never fall. Nothing is sorted.
  any_order,  ///< `slot`, `enter` and `leave` in any order. They are sorted, nested and put in lanes.
};

/// Fixed-size records of (u64 time, u32 id, ...) that are read where they lie.
struct MappedRecords {
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
  std::uint32_t record_size = 12;
  bool big_endian = false;
  std::uint64_t time_mask = UINT64_MAX;
  std::uint64_t origin_ticks = 0;  ///< time = ((ticks & time_mask) - origin_ticks) * ns_per_tick
  std::uint32_t ns_per_tick = 1;
  /// Records outside these times are damage: they are dropped, with a warning.
  Interval plausible = Interval::everything();
};

/// One end of an arrow. The sink finds the call that it lies in; with an in-order track, pass the end
/// between that call's `enter` and `leave`.
struct ArrowEnd {
  Time time = 0;
  TrackRef track = TrackRef::none;
  ProcessRef process = ProcessRef::none;  ///< Needed only without a track.
};

/// The messages of a channel arrive in the order in which they were sent.
struct Channel {
  ProcessRef sender;
  ProcessRef receiver;
  std::uint64_t communicator = 0;
  std::int64_t tag = 0;
};

/// Orders the sends, or the receives, of a channel: by time, then by `serial`.
struct Posting {
  Time time = 0;
  std::uint64_t serial = 0;
};

/// Joins the two ends of a link within one part. Hash a longer key to 128 bits with `link_key`.
struct LinkKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;
  auto operator<=>(const LinkKey&) const = default;
};

/// Longer names and texts are cut, with a warning.
inline constexpr std::size_t kMaxNameBytes = std::size_t{64} << 10;
/// Longer attributes are dropped, with a warning.
inline constexpr std::size_t kMaxAttributeBytes = std::size_t{16} << 20;

LinkKey link_key(std::string_view text, std::uint64_t seed = 0);

struct LinkInfo {
  ArrowKind kind = ArrowKind::message;
  std::optional<std::uint64_t> bytes;
  std::int64_t tag = kNoTag;
  TextRef label = TextRef::none;
  /// Rises with each end in the part. With this, a share may leave out the ends that it does not keep.
  std::optional<std::uint64_t> place;
};

/// What an event does in its flow.
enum class FlowStep : std::uint8_t {
  starts,    ///< Later steps come from it.
  passes,    ///< It gets an arrow from the step before, and later steps come from it.
  ends,      ///< It gets an arrow, and later steps get none until the flow starts or passes again.
  branches,  ///< It gets an arrow, and later steps still come from where it came from.
};

/// An end of an arrow whose call is already known.
struct KnownEnd {
  ArrowEnd end;
  Interval call;
  FunctionRef function = FunctionRef::none;
};

/// How sure a source is of who takes part in the collectives of a communicator.
enum class Grouping : std::uint8_t {
  numbered,  ///< It names the communicator, and has every call: those with one sequence are one collective.
  declared,  ///< It names the group, but its members' recordings may begin at different collectives.
  presumed,  ///< MPI calls without their communicators, which most often hold all processes.
  unknown,   ///< Only times can tell who meets.
};

/// One process's share of a collective.
struct CollectiveCall {
  TrackRef track;
  Interval time;
  std::uint64_t communicator = 0;  ///< The same number in every part; different for each COMM_SELF.
  TextRef communicator_name = TextRef::none;
  CollectiveKind kind = CollectiveKind::other;
  ProcessRef root = ProcessRef::none;
  /// The data that it puts in and the result that it gets, own share included, however many peers there are:
  /// n and n for an allreduce of n bytes, n and 0 for the root of a bcast, n and 4n for an allgather of four.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  /// None: the innermost open call of an in-order track.
  FunctionRef function = FunctionRef::none;
  /// Its number in the communicator. Absent: the call's place, by begin, among those of its process and
  /// communicator in this part.
  std::optional<std::uint64_t> sequence;
  Grouping grouping = Grouping::numbered;
};

/// What a file that one process wrote by itself says of its place in the job.
struct RecordingInfo {
  std::string file;
  std::optional<std::uint32_t> rank;
  std::optional<std::uint32_t> ranks_in_job;
  std::string first_step;  ///< The names of its first and last iteration, if it marks them.
  std::string last_step;
  std::vector<std::uint32_t> several_ranks;  ///< In place of `rank`, for a file that a whole host wrote.
};

struct CounterInfo {
  std::string name;
  std::string unit;
  std::string scope;     ///< What was measured, if not the track or process: a host, a link, a device.
  std::string category;  ///< Counters of one scope and unit that have a category add up, and are stacked.
  ProcessRef process = ProcessRef::none;
  TrackRef track = TrackRef::none;
  bool accumulated = false;
  std::optional<std::uint32_t> color;
  std::optional<Time> end;  ///< Until when the last value holds. Absent: the end of the trace.
};

/// A stripe of a part that `Reader::digest` has parsed. It holds until the part ends.
struct Digest {
  std::string_view bytes;
  std::uint64_t first_attributes = 0;

  /// The handle in this sink for one that the digesting sink gave out.
  AttributesRef adopted(AttributesRef own) const {
    return AttributesRef{static_cast<std::uint64_t>(own) + first_attributes};
  }
};

/// Which of the threads that read one part this is.
struct Share {
  std::uint32_t number = 0;
  std::uint32_t count = 1;
};

/// What a parser needs of a sink. One thread uses it at a time. Any call may throw (a full disk, a cancelled
/// import).
class ParserSink {
 public:
  virtual ~ParserSink() = default;

  /// Counts something skipped, repaired or moved. The first message of a kind is
  /// kept, so it should name the place: "an event is torn and was dropped (first at byte 812 of a.json)".
  virtual void warn(WarningKind kind, std::string_view message, std::uint64_t count = 1) = 0;
  /// How much of this part has been read, from 0 to 1. Call it every few megabytes: it throws on a cancel.
  virtual void progress(double fraction) = 0;
  /// Below 1 for a preview: the reader may then stop after that much of each stream of events.
  virtual double wanted_fraction() const { return 1; }
  /// How many of the part's first stripes have been digested.
  virtual std::size_t digest_count() const { return 0; }
  virtual Digest digest(std::size_t /*stripe*/) const { return {}; }
  /// A folder on the store's disk, for what a reader must unpack or index. The reader removes what it makes.
  virtual std::string scratch_folder() const { return {}; }
  /// Where `Reader::unpack_part` has left this part, if there is such a file.
  virtual std::string unpacked_file() const { return {}; }
};

/// Where a reader puts what it reads. It sorts, nests, matches and spills, so a reader keeps no events.
///
/// Text may be any bytes; what is not UTF-8 is read as Latin-1. Events whose time fails `is_valid_time` are
/// dropped with a warning.
class TraceSink : public ParserSink {
 public:
  /// The end of a slot that lasts until its track's `close_track`.
  static constexpr Time kOpenEnd = kTimeLimit;
  /// The bits of a correlation id above these tell apart the processes of one part, whose own ids repeat.
  static constexpr int kCorrelationBits = 48;

  // Definitions. An `info` may be changed until the part ends; its reference holds until the next `add_`.
  // A track's process, and that one's rank and key, must be final by the first arrow on an in-order track.

  virtual ProcessRef add_process(ProcessInfo info) = 0;
  virtual ProcessInfo& info(ProcessRef process) = 0;
  /// For a process that many parts name, all with this same `info`, which must not be changed afterwards.
  virtual ProcessRef shared_process(const ProcessInfo& info) = 0;
  /// A track that gets no slot or sample is left out, and arrows to it keep only its process.
  virtual TrackRef add_track(TrackInfo info, Arrival arrival) = 0;
  virtual TrackInfo& info(TrackRef track) = 0;
  /// A counter that gets no value is left out. Counters of different parts are never merged.
  virtual CounterRef add_counter(CounterInfo info) = 0;
  virtual CounterInfo& info(CounterRef counter) = 0;
  /// One name is one function. A hash look-up.
  virtual FunctionRef function(std::string_view name) = 0;
  virtual void describe(FunctionRef function, const FunctionInfo& info) = 0;
  /// By the rules, and by what has been described so far. It costs a match of the rules.
  virtual Meaning meaning(FunctionRef function) = 0;
  virtual ContextRef context(ContextRef parent, FunctionRef function) = 0;
  /// Interns a short text that recurs.
  virtual TextRef text(std::string_view text) = 0;
  /// Stores the text of a JSON object unparsed, for any number of slots and markers.
  virtual AttributesRef attributes(std::string_view json) = 0;

  // Calls. In any order, each `leave` closes the innermost `enter` open at its time; equal times keep the
  // order of arrival. Of two slots with equal ends, the one that arrived first is the outer.

  virtual void enter(TrackRef track, Time time, FunctionRef function,
                     AttributesRef attributes = AttributesRef::none) = 0;
  /// Dropped, with a warning, if nothing is open. Attributes join those of the `enter` (any order only).
  virtual void leave(TrackRef track, Time time, AttributesRef attributes = AttributesRef::none) = 0;
  /// Any order only. A negative length becomes 0, with a warning.
  virtual void slot(TrackRef track, Interval time, FunctionRef function,
                    AttributesRef attributes = AttributesRef::none,
                    AttributesRef end_attributes = AttributesRef::none) = 0;
  /// In order only: the whole stack from now on. The track then has no call counts, and its last sample no
  /// length.
  virtual void sample(TrackRef track, Time time, ContextRef context) = 0;
  /// The track gets no more calls; those still open end at `time`, with a warning. Without this they end at
  /// the track's latest time. It frees an in-order track's buffers.
  virtual void close_track(TrackRef track, Time time) = 0;

  /// Makes `records` the samples of an in-order track. A trace with such tracks must be one part.
  virtual void map_track(TrackRef track, const MappedRecords& records) = 0;
  /// What the ids in mapped records mean. Any other id is idle, with a warning.
  virtual void map_ids(std::span<const std::pair<std::uint32_t, ContextRef>> contexts) = 0;

  // Arrows. Ends left without a partner are counted in a warning.

  virtual void send(const Channel& channel, Posting posting, const ArrowEnd& end, std::uint64_t bytes) = 0;
  /// Takes back the send that had this channel and posting.
  virtual void cancel_send(const Channel& channel, Posting posting) = 0;
  /// `bytes` tell which send is whose where some were not recorded.
  virtual void receive(const Channel& channel, Posting posting, const ArrowEnd& end,
                       std::optional<std::uint64_t> bytes) = 0;
  /// As `send` and `receive`. In a divided part, those count in the share that takes their track, and these
  /// in the one that takes the markers.
  virtual void send_in_call(const Channel& channel, Posting posting, const KnownEnd& end,
                            std::uint64_t bytes) = 0;
  virtual void receive_in_call(const Channel& channel, Posting posting, const KnownEnd& end,
                               std::optional<std::uint64_t> bytes) = 0;
  /// The n-th start of a key matches its n-th end. Either may come first. The start's `info` counts, but
  /// for bytes that only the end gives.
  virtual void link_start(LinkKey key, const ArrowEnd& end, const LinkInfo& info) = 0;
  virtual void link_end(LinkKey key, const ArrowEnd& end, const LinkInfo& info) = 0;
  /// Joins the steps that have one key in this part, in the order of their times. They may come in any order.
  virtual void flow_step(LinkKey key, const ArrowEnd& place, FlowStep step) = 0;
  /// An arrow from a source that has matched it and found its calls, such as a store.
  virtual void arrow(const KnownEnd& from, const KnownEnd& to, Time receive_posted, const LinkInfo& info) = 0;
  /// Joins a host call to all GPU work with its correlation id in this part. An end without a function
  /// counts only where the id has none with one. The arrow takes any `label` that an end has.
  virtual void launch(std::uint64_t correlation, const KnownEnd& call, TextRef label) = 0;
  virtual void launched_work(std::uint64_t correlation, const KnownEnd& work) = 0;

  // These may come in any order. Of a counter's values at one time, the last stands.

  virtual void collective(const CollectiveCall& call) = 0;
  virtual void set_counter(CounterRef counter, Time time, double value) = 0;
  virtual void add_to_counter(CounterRef counter, Time time, double change) = 0;
  /// Of a track, of a process, or with neither of the whole trace.
  virtual void marker(const ArrowEnd& place, TextRef name,
                      AttributesRef attributes = AttributesRef::none) = 0;

  // The part as a whole.

  /// For formats whose origin is their earliest event: this part's times count from `base`, and its earliest
  /// event is at `earliest` of them. The origin is the least `base + earliest` of all parts.
  virtual void place_part(Time base, Time earliest) = 0;
  /// For a part that is a whole file. One that only repeats others is left out, with a warning.
  virtual void describe_recording(RecordingInfo info) = 0;
  /// For formats that record no collectives: the calls of this part whose role is a collective become such.
  /// Call it before the first.
  virtual void infer_collectives() = 0;
  /// Where this part's real activity lies, if absurd timestamps could lie outside it.
  virtual void focus(Interval activity) = 0;

  /// In a part that is divided: whether it keeps the calls of this track. For none, whether it keeps markers,
  /// and the calls of tracks that are added with the kind `other`. A reader must not store attributes that it
  /// would not keep.
  virtual bool takes(TrackRef /*track*/) const { return true; }
  /// As `warn`, for what only the share that takes an event finds out. The earliest of a kind is shown.
  virtual void warn_of_event(WarningKind kind, std::string_view what, Time /*time*/,
                             std::string_view /*place*/) {
    warn(kind, what);
  }
  /// In a part whose reader deals out the events itself.
  virtual Share own_share() const { return {}; }
  /// There it says where in the file the next counters, markers and warnings lie, which orders them among all
  /// shares. No stretch of the file may give more events than it has bytes.
  virtual void move_to(std::uint64_t /*offset*/) {}
};

}  // namespace rankscope
