#pragma once

#include <map>

#include "server/formats/input/activity.h"
#include "server/formats/perfetto/packet_stream.h"
#include "server/formats/perfetto/sequence.h"

namespace rankscope::perfetto {

/// What the sessions of one file have in common.
struct FileState {
  TraceSink& sink;
  PacketStream& packets;
  const FilePlace& place;
  Snapshot latest_snapshot;  ///< Of several shared clocks.
  Activity activity;
  Interval slot_times = kEmptyHull;
  std::uint64_t sessions_with_events = 0;
  bool lacks_real_time = false;  ///< One of those does.
};

/// Gives the packets of one recording their meaning. A file has several if files were joined with `cat`, and
/// each has its own ids and clocks.
class Session {
 public:
  /// It starts from the file's latest snapshot, since a recording writes some before its config.
  Session(FileState& file, std::size_t number);

  /// Throws wire::Malformed.
  void read(const Packet& packet);
  void finish();

 private:
  /// Null if the packet cannot be understood without what was lost.
  Sequence* follow_sequence(const Packet& packet);
  void read_snapshot(std::string_view bytes);
  void read_event(std::string_view bytes, std::optional<Time> packet_time);
  void read_legacy_event();
  void add_begin();
  void add_end();
  void add_instant();
  void add_value(Track& counter, double value);
  void add_extra_values(std::span<const double> values, std::span<const std::uint64_t> tracks);
  void add_flows();
  void fix_shift();
  void note_time(Time time);
  void note_slot_time(Time time) { file_.slot_times = hull_of(file_.slot_times, {time, time}); }

  // Of the current event.
  std::optional<Time> own_time(std::optional<Time> packet_time);
  std::optional<ThreadId> thread() const;
  Track& track();
  ArrowEnd place();
  /// It holds until the next call.
  Interned::Name& name();
  FunctionRef function(Interned::Name& name);
  std::string_view category() const { return sequence_->state.interned.category(event_.category); }
  /// `track` is as for `TraceSink::takes`.
  AttributesRef attributes(TrackRef track = TrackRef::none);
  LinkKey legacy_key(std::string_view name);

  FileState& file_;
  TraceSink& sink_;
  std::uint64_t number_;
  Clocks clocks_;
  std::optional<Time> shift_;  ///< From the trace's clock to the time of day.
  TrackTable tracks_;
  SlotWriter slots_;
  AsyncEvents async_;
  std::map<std::uint64_t, Sequence> sequences_;
  Time latest_ = -kTimeLimit;

  Sequence* sequence_ = nullptr;
  Event event_;
  AttributesRef stored_attributes_ = AttributesRef::none;
  Time time_ = 0;
  Interned::Name own_name_;
  std::string json_;
  std::vector<std::string_view> annotation_names_;
};

}  // namespace rankscope::perfetto
