#include "server/formats/xplane/plane_reader.h"

#include <fmt/core.h>

#include <algorithm>

namespace rankscope::xplane {
namespace {

/// Nanoseconds, with halves rounded up. What is out of range gives a time that fails `is_valid_time`.
Time time_at(Time line_start, std::int64_t offset_ps, std::int64_t further_ps = 0) {
  // Each is divided by itself, so that their sum cannot overflow. The rest is made positive.
  const Time rounded =
      offset_ps / 1000 + further_ps / 1000 + (offset_ps % 1000 + further_ps % 1000 + 2500) / 1000 - 2;
  return is_valid_time(line_start) ? line_start + rounded : kTimeLimit;
}

}  // namespace

PlaneReader::PlaneReader(PartState& part, const Plane& plane, std::size_t number)
    : part_(part),
      sink_(part.sink),
      plane_(plane),
      number_(number),
      takes_rest_(sink_.takes(TrackRef::none)),
      device_(device_of_plane(plane.name)),
      pid_(plane.integer_stat("process_id")),
      has_markers_(!plane.name.starts_with("/device:")) {}

void PlaneReader::run() {
  if (!plane_.damaged_at.empty()) {
    warn("damaged_table", "a plane is damaged, so names or lines of it are lost", plane_.damaged_at.front(),
         plane_.damaged_at.size());
  }
  for (const Line& line : plane_.lines) read_line(line);
  finish_tracks();
}

void PlaneReader::read_line(const Line& line) {
  Track& track = track_of(line);
  // The schema counts from the epoch, and XLA from the start of the profile.
  const Time line_start = line.timestamp >= part_.start ? line.timestamp - part_.start : line.timestamp;
  try {
    part_.walker.walk(line.extent, [&](const wire::FieldHead& field, Extent content) {
      if (field.tag != wire::delimited(4)) return;
      try {
        if (content.size() > Walker::kMostTakenBytes) throw wire::Malformed();
        read_event(part_.walker.take(content), content, line_start, track);
      } catch (const wire::Malformed&) {
        warn("damaged_event", "an event is damaged or over 16 MiB, and was dropped", content.begin);
      }
    });
  } catch (const Damage& damage) {
    if (!damage.is_cut) warn("damaged_track", "a line is damaged, and the rest of it is lost", damage.offset);
  }
}

void PlaneReader::read_event(std::string_view bytes, Extent extent, Time line_start, Track& track) {
  std::uint64_t id = 0;
  std::int64_t offset_ps = 0;
  std::int64_t duration_ps = 0;
  stats_.clear();
  for (wire::Fields field(bytes); field.next();) {
    if (field.tag() == wire::delimited(4)) stats_.push_back(decode_stat(field.bytes(), plane_.stat_kinds));
    if (field.tag() == wire::varint(1)) id = field.number();
    if (field.tag() == wire::varint(2)) offset_ps = field.integer();
    if (field.tag() == wire::varint(3)) duration_ps = field.integer();
    if (field.tag() == wire::varint(5))
      return warn("skipped_total", "an event is a total without a time, and was skipped", extent.begin);
  }
  const Interval time{time_at(line_start, offset_ps), time_at(line_start, offset_ps, duration_ps)};
  if (!is_valid_time(time.begin) || !is_valid_time(time.end))
    return warn("bad_time", "an event has no time within 146 years, and was dropped", extent.begin);
  part_.earliest = std::min(part_.earliest, time.begin);

  Kind& kind = kind_of(id, extent.begin);
  EventFacts facts = kind.facts;
  for (const Stat& stat : stats_) facts.add(stat);
  if (duration_ps != 0 || !has_markers_) {
    add_slot(time, kind, facts, track);
  } else if (takes_rest_) {
    add_marker(time.begin, kind, facts, track);
  }
  if (!takes_rest_) return;
  const ArrowEnd place{time.begin, track.ref};
  if (facts.producer) sink_.flow_step({facts.producer_type, *facts.producer}, place, FlowStep::starts);
  if (facts.consumer) sink_.flow_step({facts.consumer_type, *facts.consumer}, place, FlowStep::branches);
}

void PlaneReader::add_slot(Interval time, Kind& kind, const EventFacts& facts, Track& track) {
  const Role role = role_of_event(track.use, kind.name, kind.operation, facts);
  if (kind.track != &track || kind.role != role) describe(kind, role, track);
  ++track.slots;
  if (track.is_taken) {
    if (!kind.attributes) kind.attributes = attributes(kind.stats, kind.long_name);
    sink_.slot(track.ref, time, kind.function, *kind.attributes, attributes(stats_));
  }
  if (!takes_rest_) return;
  const auto call = [&] {
    if (!kind.meaning) kind.meaning = sink_.meaning(kind.function);
    return GpuTraceCall{track.ref, time, kind.function, *kind.meaning, facts.correlation};
  };
  if (track.use == LineUse::operations) {
    if (kind.collective != CollectiveKind::other)
      part_.gpu.add_gpu_work(call(), kind.name, {Role::collective, kind.collective});
  } else if (is_gpu_work(role)) {
    part_.gpu.add_gpu_work(call(), kind.name);
  } else if (track.use == LineUse::thread && facts.correlation) {
    part_.gpu.add_host_call(call(), kind.name);
  }
}

void PlaneReader::add_marker(Time time, Kind& kind, const EventFacts& facts, const Track& track) {
  if (kind.label == TextRef::none) kind.label = sink_.text(kind.name);
  stats_.insert(stats_.begin(), kind.stats.begin(), kind.stats.end());
  sink_.marker({time, track.ref}, kind.label, attributes(stats_, kind.long_name));
  if (!facts.allocated || facts.allocator.empty()) return;
  auto counter = counters_.find(facts.allocator);
  if (counter == counters_.end()) {
    const std::string allocator(facts.allocator);
    const CounterRef added = sink_.add_counter(
        {.name = "bytes_allocated", .unit = "bytes", .scope = allocator, .process = part_.process});
    counter = counters_.emplace(allocator, added).first;
  }
  sink_.set_counter(counter->second, time, static_cast<double>(*facts.allocated));
}

void PlaneReader::describe(Kind& kind, Role role, Track& track) {
  if (kind.function == FunctionRef::none) kind.function = sink_.function(kind.name);
  kind.track = &track;
  kind.role = role;
  track.has_steps |= role == Role::step;
  track.has_work |= is_gpu_work(role);
  MeaningHints hints;
  if (is_gpu_work(role)) {
    hints.gpu_role = role;
    work_.insert(kind.function);
  } else if (device_) {
    hints.gpu_role = Role::annotation;
    ranges_.emplace(kind.function, &track);
  }
  if (role == Role::step || role == Role::launch || role == Role::launch_copy) hints.role = role;
  if (hints.role || hints.gpu_role) sink_.describe(kind.function, {hints});
  kind.meaning.reset();
}

void PlaneReader::finish_tracks() {
  // One name has one role on a device, so a range that is named as a kernel would count as a second kernel.
  for (const auto& [function, track] : ranges_) {
    if (track->has_work || !work_.contains(function)) continue;
    TrackInfo& info = sink_.info(track->ref);
    info.kind = TrackKind::other;
    info.device.reset();
  }
  if (plane_.name != "/host:CPU" || tracks_.empty()) return;
  const auto main = std::ranges::max_element(tracks_, {}, [&](const auto& entry) {
    const auto& [id, track] = entry;
    const std::string& name = sink_.info(track.ref).name;
    const bool is_named_so =
        name.starts_with("main") || name.starts_with("Main") || name.starts_with("python");
    return std::tuple(track.has_steps, id == pid_, is_named_so, track.slots);
  });
  sink_.info(main->second.ref).order = -1;
}

PlaneReader::Track& PlaneReader::track_of(const Line& line) {
  if (const auto found = tracks_.find(line.id); found != tracks_.end()) return found->second;
  std::string name = line.display_name.empty() ? line.name : line.display_name;
  const LineUse use = use_of_line(plane_.name, line.name.empty() ? name : line.name);
  if (name.empty()) name = fmt::format("line {}", line.id);
  TrackInfo info{
      .process = part_.process,
      .name = plane_.name == "/host:CPU" ? name : fmt::format("{} {}", plane_.name, name),
      .kind = device_                  ? TrackKind::gpu
              : use == LineUse::thread ? TrackKind::thread
                                       : TrackKind::other,
      .order = static_cast<std::int64_t>(std::uint64_t{device_.value_or(number_)} << 32 | tracks_.size()),
      .pid = pid_,
      .device = device_};
  // Newer profiles have hashes where older ones have the ids of threads.
  if (use == LineUse::thread && line.id > 0 && line.id <= INT32_MAX) info.tid = line.id;
  const TrackRef ref = sink_.add_track(std::move(info), Arrival::any_order);
  return tracks_[line.id] = {ref, use, sink_.takes(ref)};
}

PlaneReader::Kind& PlaneReader::kind_of(std::uint64_t id, std::uint64_t offset) {
  if (Kind* const* known = kinds_by_id_.find(id)) return **known;
  Kind& kind = *kinds_by_id_.set(id, &kinds_.emplace_back());
  const auto found = plane_.event_kinds.find(id);
  if (found == plane_.event_kinds.end()) {
    warn("unknown_name",
         "the name of a kind of event is missing, so it has a number and perhaps a false role", offset);
    kind.name = fmt::format("event {} of {}", id, plane_.name);
    return kind;
  }
  const EventKind& written = found->second;
  kind.name = written.display_name.empty() ? written.name : written.display_name;
  if (kind.name != written.name) kind.long_name = written.name;
  if (kind.name.empty()) kind.name = "(unnamed)";
  for (const std::string& stat : written.stats)
    kind.facts.add(kind.stats.emplace_back(decode_stat(stat, plane_.stat_kinds)));
  const std::string_view opcode = opcode_of(written.name, kind.facts.category);
  kind.operation = role_of_operation(opcode);
  kind.collective = collective_of(opcode);
  return kind;
}

AttributesRef PlaneReader::attributes(std::span<const Stat> stats, std::string_view long_name) {
  write_attributes(stats, long_name, json_);
  return json_.empty() ? AttributesRef::none : sink_.attributes(json_);
}

void PlaneReader::warn(WarningKind kind, std::string_view what, std::uint64_t offset, std::uint64_t count) {
  sink_.warn(kind, fmt::format("{} (first at {})", what, part_.walker.input().place(offset)), count);
}

}  // namespace rankscope::xplane
