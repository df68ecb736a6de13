#include "server/formats/perfetto/session.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/formats/wire/fields.h"

namespace rankscope::perfetto {

Session::Session(FileState& file, std::size_t number)
    : file_(file),
      sink_(file.sink),
      number_(number),
      tracks_(sink_, file.place, number),
      slots_(sink_),
      async_(sink_) {
  PrivateClocks unused;
  clocks_.add(file.latest_snapshot, unused);
  fix_shift();
}

/// Clocks since boot differ between hosts, and the time of day does not.
void Session::fix_shift() {
  const auto* real = file_.latest_snapshot.find(kRealTime);
  const auto* own = file_.latest_snapshot.find(clocks_.trace_clock());
  if (real != nullptr && own != nullptr) shift_ = real->time - own->time;
}

// Small results that pass through memory stall the processor, so all that is frequent is one function.
[[gnu::flatten]] void Session::read(const Packet& packet) {
  sequence_ = follow_sequence(packet);
  if (sequence_ == nullptr) return;
  Sequence::State& state = sequence_->state;
  if (packet.snapshot) read_snapshot(*packet.snapshot);
  const ClockId clock = packet.clock.value_or(state.clock.value_or(clocks_.trace_clock()));
  const auto time = packet.time ? clocks_.convert(clock, *packet.time, sequence_->clocks) : std::nullopt;

  if (packet.process) tracks_.describe_process(*packet.process);
  if (packet.thread) state.thread = tracks_.describe_thread(*packet.thread);
  if (const auto thread = packet.track ? tracks_.describe_track(*packet.track) : std::nullopt)
    state.thread = thread;
  stored_attributes_ = packet.attributes;
  if (packet.event) read_event(*packet.event, time);
  if (packet.statistics && reports_overflow(*packet.statistics)) {
    file_.packets.warn("missing_events",
                       "the recording's buffer overflowed, so events are missing; record with a larger one");
  }
  if (packet.has_other_data) {
    file_.packets.warn("skipped_packet",
                       "a packet of other data than track events, such as ftrace or samples, was skipped");
  }
}

Sequence* Session::follow_sequence(const Packet& packet) {
  const auto [entry, is_new] = sequences_.try_emplace(packet.sequence);
  Sequence& sequence = entry->second;
  // The first packet of a sequence always says that it follows a loss.
  if (packet.follows_loss && !is_new && !packet.is_first)
    file_.packets.warn("missing_events", "the recording has lost packets");
  if (packet.follows_loss && !packet.is_first) slots_.give_up_on(sequence.open_slots);
  if (sequence.follow(packet)) return &sequence;
  file_.packets.warn("missing_events",
                     "the recording has lost packets, and those that need them were dropped");
  return nullptr;
}

[[gnu::noinline]] void Session::read_snapshot(std::string_view bytes) {
  Snapshot snapshot(bytes);
  clocks_.add(snapshot, sequence_->clocks);
  const auto shared =
      std::ranges::count_if(snapshot.readings, [](auto& one) { return !is_private(one.clock); });
  if (shared > 1 || snapshot.trace_clock) file_.latest_snapshot = std::move(snapshot);
}

std::optional<Time> Session::own_time(std::optional<Time> packet_time) {
  std::optional<std::uint64_t> microseconds = event_.absolute_us;
  if (event_.further_us) {
    auto& thread = sequence_->state.thread;
    if (!thread || !thread->reference_us) return std::nullopt;
    microseconds = *thread->reference_us += *event_.further_us;
  }
  if (!microseconds) return packet_time;
  const auto time = scaled_time(*microseconds, 1000);
  return time ? clocks_.convert(kMonotonic, *time) : std::nullopt;
}

void Session::read_event(std::string_view bytes, std::optional<Time> packet_time) {
  event_.decode(bytes);
  const std::optional<Time> time = own_time(packet_time);
  if (event_.type == Event::Type::none && event_.legacy.phase == 'M') return;
  if (!shift_ && latest_ == -kTimeLimit) fix_shift();
  time_ = time ? *time + shift_.value_or(0) : kTimeLimit;
  if (!is_valid_time(time_))
    return file_.packets.warn("bad_time", "an event has no time, or none within 146 years, and was dropped");
  note_time(time_);

  const ExtraCounters& own = event_.extra_tracks;
  const ExtraCounters& usual = sequence_->state.defaults.extra_tracks;
  add_extra_values(event_.extra_integers, own.of_integers.empty() ? usual.of_integers : own.of_integers);
  add_extra_values(event_.extra_reals, own.of_reals.empty() ? usual.of_reals : own.of_reals);
  switch (event_.type) {
    case Event::Type::begin:
      return add_begin();
    case Event::Type::end:
      return add_end();
    case Event::Type::instant:
      return add_instant();
    case Event::Type::counter:
      return add_value(track(), event_.value);
    default:
      return read_legacy_event();
  }
}

[[gnu::noinline]] void Session::read_legacy_event() {
  const std::uint64_t phase = event_.legacy.phase;
  switch (phase) {
    case 'B':
      return add_begin();
    case 'E':
      return add_end();
    case 'X': {
      const Time end = time_ + scaled_time(event_.legacy.length_us, 1000).value_or(0);
      if (!is_valid_time(end) || (end == time_ && event_.legacy.length_us != 0))
        return file_.packets.warn("bad_time", "an event has a negative or absurd length, and was dropped");
      Interned::Name& its_name = name();
      if (track().first_slot.empty()) track().first_slot = its_name.text;
      const TrackRef its_track = place().track;
      sink_.slot(its_track, {time_, end}, function(its_name), attributes(its_track));
      note_slot_time(time_);
      note_slot_time(end);
      note_time(end);
      return add_flows();
    }
    case 'i':
    case 'I':
    case 'R':
    case 'n':
    case 'T':
    case 'p':
      return add_instant();
    case 'b':
    case 'S':
    case 'e':
    case 'F': {
      const bool begins = phase == 'b' || phase == 'S';
      const bool is_named = begins || event_.name.id || event_.name.text;
      note_slot_time(time_);
      return async_.add(
          {legacy_key({}).low, time_, attributes(), is_named ? function(name()) : FunctionRef::none, begins},
          tracks_.process(thread() ? std::optional(thread()->pid) : std::nullopt), category());
    }
    case 's':
    case 't':
    case 'f':
      return sink_.flow_step(legacy_key(name().text), place(),
                             phase == 's'   ? FlowStep::starts
                             : phase == 't' ? FlowStep::passes
                                            : FlowStep::ends);
    default:
      file_.packets.warn("skipped_phase", "an event of a type or phase that is not shown was skipped");
  }
}

void Session::add_begin() {
  Interned::Name& its_name = name();
  SlotBegin slot{&track(), time_, function(its_name), attributes(tracks_.ref_of(track())),
                 activity_of(category())};
  if (slot.activity == RocmActivity::other) {
    add_flows();
  } else if (const auto& ids = event_.flows.empty() ? event_.ended_flows : event_.flows; !ids.empty()) {
    // The high bits of a flow's id are the same throughout a process.
    constexpr int kBits = TraceSink::kCorrelationBits;
    slot.correlation = number_ << kBits | ids.front() % (std::uint64_t{1} << kBits);
  }
  const auto annotation = [this](std::string_view key) {
    try {
      return sequence_->state.interned.value_of(event_.annotations, key);
    } catch (const wire::Malformed&) {  // The share that takes the event has warned.
      return std::string();
    }
  };
  slots_.begin(slot, its_name.text, annotation, sequence_->open_slots);
  note_slot_time(time_);
}

void Session::add_end() {
  Track& its_track = track();
  slots_.end(its_track, time_, attributes(tracks_.ref_of(its_track)), sequence_->open_slots);
  note_slot_time(time_);
  add_flows();
}

[[gnu::noinline]] void Session::add_instant() {
  const bool is_global = &track() == &tracks_.track(0) && !file_.place.rank;
  sink_.marker(is_global ? ArrowEnd{time_} : place(), sink_.text(name().text), attributes());
  add_flows();
}

[[gnu::noinline]] void Session::add_value(Track& counter, double value) {
  value *= counter.multiplier;
  if (counter.is_incremental) value = sequence_->state.counter_sums[&counter] += value;
  sink_.set_counter(tracks_.counter_of(counter), time_, value);
}

void Session::add_extra_values(std::span<const double> values, std::span<const std::uint64_t> tracks) {
  if (values.size() > tracks.size())
    file_.packets.warn("bad_value", "a value has no counter and was skipped");
  for (std::size_t i = 0; i < std::min(values.size(), tracks.size()); ++i)
    add_value(tracks_.track(tracks[i]), values[i]);
}

void Session::add_flows() {
  for (const std::uint64_t id : event_.flows) sink_.flow_step({number_, id}, place(), FlowStep::passes);
  for (const std::uint64_t id : event_.ended_flows) sink_.flow_step({number_, id}, place(), FlowStep::ends);
}

void Session::note_time(Time time) {
  latest_ = std::max(latest_, time);
  file_.activity.add(time, time == shift_.value_or(0), file_.packets.offset());
}

std::optional<ThreadId> Session::thread() const {
  const Event::Legacy& legacy = event_.legacy;
  const auto& own = sequence_->state.thread;
  if (legacy.pid) return ThreadId{*legacy.pid, legacy.tid.value_or(*legacy.pid)};
  if (!own) return std::nullopt;
  return ThreadId{own->id.pid, legacy.tid.value_or(own->id.tid)};
}

Track& Session::track() {
  const bool names_thread = !event_.track && (event_.legacy.pid || event_.legacy.tid);
  const std::uint64_t uuid =
      names_thread ? 0 : event_.track.value_or(sequence_->state.defaults.track.value_or(0));
  const bool is_global = event_.track == 0U && event_.type != Event::Type::none;
  const auto its_thread = uuid == 0 && !is_global ? thread() : std::nullopt;
  return its_thread ? tracks_.track(*its_thread) : tracks_.track(uuid);
}

ArrowEnd Session::place() {
  Track& its_track = track();
  its_track.latest = std::max(its_track.latest, time_);
  return {time_, tracks_.ref_of(its_track)};
}

Interned::Name& Session::name() {
  if (const auto id = event_.name.id; id && !event_.name.text) {
    Interned::Name* known = sequence_->state.interned.event_name(*id);
    if (known != nullptr && !known->text.empty()) return *known;
    if (known == nullptr) file_.packets.warn("unknown_name", "the name of an event is missing");
  }
  const std::string_view text = event_.name.text.value_or("");
  own_name_.text = text.empty() ? "(unnamed)" : text;
  own_name_.function = FunctionRef::none;
  return own_name_;
}

FunctionRef Session::function(Interned::Name& name) {
  if (name.function == FunctionRef::none) name.function = sink_.function(name.text);
  return name.function;
}

[[gnu::noinline]] AttributesRef Session::attributes(TrackRef track) {
  if (stored_attributes_ != AttributesRef::none) return stored_attributes_;
  if (event_.annotations.empty() || !sink_.takes(track)) return AttributesRef::none;
  try {
    sequence_->state.interned.write_attributes(event_.annotations, json_, annotation_names_);
    return sink_.attributes(json_);
  } catch (const wire::Malformed&) {
    sink_.warn_of_event("repaired_event", "the annotations of an event are damaged, and were left out", time_,
                        file_.packets.input().place(file_.packets.offset()));
    return AttributesRef::none;
  }
}

LinkKey Session::legacy_key(std::string_view name) {
  const std::int64_t scope = event_.legacy.is_local && thread() ? thread()->pid : -1;
  return link_key(fmt::format("{}\n{}\n{} {}", category(), name, event_.legacy.id, scope), number_);
}

void Session::finish() {
  for (auto& [id, sequence] : sequences_) slots_.give_up_on(sequence.open_slots);
  async_.finish(latest_, file_.packets.input().path());
  tracks_.finish();
  slots_.finish();
  if (latest_ == -kTimeLimit) return;
  ++file_.sessions_with_events;
  file_.lacks_real_time |= !shift_;
}

}  // namespace rankscope::perfetto
