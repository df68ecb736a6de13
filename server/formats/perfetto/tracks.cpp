#include "server/formats/perfetto/tracks.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/formats/perfetto/messages.h"
#include "server/formats/wire/fields.h"

namespace rankscope::perfetto {
namespace {

void describe_counter(std::string_view descriptor, Track& track) {
  for (wire::Fields field(descriptor); field.next();) {
    const std::uint32_t tag = field.tag();
    if (tag == wire::varint(1) && track.name.empty() && (field.number() == 1 || field.number() == 2))
      track.name = field.number() == 1 ? "thread time" : "thread instructions";
    if ((tag == wire::varint(1) || tag == wire::varint(3)) && field.number() == 1) track.unit = "ns";
    if (tag == wire::varint(3) && field.number() == 3) track.unit = "bytes";
    if (tag == wire::delimited(6)) track.unit = field.bytes();
    if (tag == wire::varint(4) && field.number() != 0)
      track.multiplier = static_cast<double>(field.integer());
    if (tag == wire::varint(5)) track.is_incremental = field.number() != 0;
  }
}

}  // namespace

[[gnu::noinline]] std::optional<DescribedThread> TrackTable::describe_track(std::string_view descriptor) {
  std::uint64_t uuid = 0;
  std::optional<DescribedThread> thread;
  for (wire::Fields field(descriptor); field.next();) {
    if (field.tag() == wire::varint(1)) uuid = field.number();
    if (field.tag() == wire::delimited(4)) thread = describe_thread(field.bytes());
  }
  // Events may have named the thread before its track was described.
  if (const auto earlier = thread ? without_uuid_.extract(thread->id) : decltype(without_uuid_)::node_type())
    by_uuid_.emplace(uuid, earlier.mapped());
  Track& described = track(uuid);
  for (wire::Fields field(descriptor); field.next();) {
    const std::uint32_t tag = field.tag();
    if (tag == wire::varint(5) && field.number() != 0) described.parent = field.number();
    if (tag == wire::delimited(2) || tag == wire::delimited(10) || tag == wire::delimited(13))
      described.name = field.bytes();
    if (tag == wire::delimited(3)) described.pid = describe_process(field.bytes());
    if (tag == wire::delimited(8)) describe_counter(field.bytes(), described);
  }
  if (thread) {
    described.pid = thread->id.pid;
    described.tid = thread->id.tid;
    by_thread_.emplace(thread->id, &described);
  }
  return thread;
}

[[gnu::noinline]] DescribedThread TrackTable::describe_thread(std::string_view descriptor) {
  DescribedThread thread;
  std::string_view name;
  for (wire::Fields field(descriptor); field.next();) {
    if (field.tag() == wire::varint(1)) thread.id.pid = field.integer();
    if (field.tag() == wire::varint(2)) thread.id.tid = field.integer();
    if (field.tag() == wire::delimited(5)) name = field.bytes();
    if (field.tag() == wire::varint(6)) thread.reference_us = field.number();
  }
  entry_of(thread.id.pid);
  if (!name.empty()) thread_names_[thread.id] = name;
  return thread;
}

[[gnu::noinline]] std::int64_t TrackTable::describe_process(std::string_view descriptor) {
  std::int64_t pid = 0;
  std::string_view name;
  Bytes program;
  for (wire::Fields field(descriptor); field.next();) {
    if (field.tag() == wire::varint(1)) pid = field.integer();
    if (field.tag() == wire::delimited(2) && !program) program = field.bytes();
    if (field.tag() == wire::delimited(6)) name = field.bytes();
  }
  if (name.empty()) name = program.value_or("");
  if (name.starts_with('/') || name.starts_with('.')) name.remove_prefix(name.rfind('/') + 1);
  if (Process& process = entry_of(pid); !name.empty()) process.name = name;
  return pid;
}

[[gnu::noinline]] Track& TrackTable::track(std::uint64_t uuid) {
  Track*& known = by_uuid_[uuid];
  if (known == nullptr) known = &tracks_.emplace_back();
  return *known;
}

[[gnu::noinline]] Track& TrackTable::track(ThreadId thread) {
  Track*& known = by_thread_[thread];
  if (known == nullptr)
    without_uuid_[thread] = known = &tracks_.emplace_back(Track{.pid = thread.pid, .tid = thread.tid});
  return *known;
}

TrackRef TrackTable::ref_of(Track& track) {
  if (track.ref == TrackRef::none) track.ref = sink_.add_track({}, Arrival::any_order);
  return track.ref;
}

CounterRef TrackTable::counter_of(Track& track) {
  if (!track.counter) track.counter = sink_.add_counter({});
  return *track.counter;
}

TrackTable::Process& TrackTable::entry_of(std::optional<std::int64_t> pid) {
  const auto [entry, is_new] = processes_.try_emplace(pid);
  if (is_new) entry->second.number = processes_.size();
  return entry->second;
}

AsyncOwner& TrackTable::process(std::optional<std::int64_t> pid) {
  Process& entry = entry_of(pid);
  if (entry.ref == ProcessRef::none) {
    entry.ref = sink_.add_process({.rank = file_.rank,
                                   .key = fmt::format("{} {} {}", file_.index, session_, entry.number),
                                   .recording = file_.recording});
  }
  return entry;
}

Track& TrackTable::owner_of(Track& track) {
  constexpr int kMostParents = 64;  // It also ends a cycle.
  Track* above = &track;
  for (int count = 0; count < kMostParents && !above->pid && above->parent; ++count) {
    const auto parent = by_uuid_.find(*above->parent);
    if (parent == by_uuid_.end()) break;
    above = parent->second;
  }
  return above->pid ? *above : track;
}

void TrackTable::finish() {
  for (Track& track : tracks_) {
    if (track.counter && owner_of(track).tid) ref_of(owner_of(track));
  }
  for (Track& track : tracks_) {
    const Track& owner = owner_of(track);
    if (track.ref != TrackRef::none) entry_of(owner.pid).tracks.push_back(&track);
    if (!track.counter) continue;
    const ProcessRef its_process = owner.pid || file_.rank ? process(owner.pid).ref : ProcessRef::none;
    sink_.info(*track.counter) = {.name = track.name.empty() ? "(unnamed)" : track.name,
                                  .unit = track.unit,
                                  .process = its_process,
                                  .track = owner.tid ? owner.ref : TrackRef::none,
                                  .accumulated = track.is_incremental};
  }
  for (auto& [pid, entry] : processes_) {
    if (entry.ref != ProcessRef::none || !entry.tracks.empty()) finish_process(pid, entry);
  }
}

void TrackTable::finish_process(std::optional<std::int64_t> pid, Process& entry) {
  const ProcessRef ref = process(pid).ref;
  if (pid && !file_.rank)
    sink_.info(ref).name =
        entry.name.empty() ? fmt::format("pid {}", *pid) : fmt::format("{} {}", entry.name, *pid);

  std::vector<GpuTrack> gpu_tracks;
  bool has_threads = false;
  for (Track* track : entry.tracks) {
    if (track->gpu) gpu_tracks.push_back({track->name, *track->gpu});
    if (!track->tid) track->tid = tid_in_name(track->name);
    has_threads = has_threads || (track->tid && !track->first_slot.empty());
  }
  find_devices(gpu_tracks);

  auto gpu_track = gpu_tracks.begin();
  for (const Track* track : entry.tracks) {
    TrackInfo info{.process = ref, .name = track->name, .pid = pid, .tid = track->tid};
    if (track->gpu) {
      info.kind = TrackKind::gpu;
      info.order = *(info.device = (gpu_track++)->device);
    } else if (track->tid) {
      const auto name = thread_names_.find({pid.value_or(0), *track->tid});
      if (name != thread_names_.end()) info.name = name->second;
      if (info.name.empty()) info.name = fmt::format("thread {}", *track->tid);
      info.order = track->tid == pid ? INT64_MIN : *track->tid;
    } else if (has_threads) {  // Otherwise the writer knows no threads, and these are the program's work.
      info.kind = TrackKind::other;
    }
    if (info.name.empty()) info.name = track->first_slot;
    sink_.info(track->ref) = std::move(info);
    sink_.close_track(track->ref, track->latest);
  }
  for (const TrackRef track : entry.async_tracks) sink_.info(track).pid = pid;
}

}  // namespace rankscope::perfetto
