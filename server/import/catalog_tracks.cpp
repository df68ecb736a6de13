// The catalog's processes and tracks.
#include <set>
#include <unordered_map>

#include "common/error.h"
#include "server/import/catalog_recordings.h"

namespace rankscope {
namespace {

constexpr std::uint32_t kRecordingsOfSource = 1 << 20;

void keep_least(std::string& kept, const std::string& other) {
  if (!other.empty() && (kept.empty() || other < kept)) kept = other;
}

/// Ranks keep their numbers. The others follow, those with tracks first.
std::vector<ProcessRecord> number_processes(CatalogDraft& draft, const Recordings& recordings) {
  std::set<std::string_view> keys_with_tracks;
  for (const WriterCatalog& writer : draft.writers) {
    for (const DefinedTrack& track : writer.tracks) {
      if (track.layout.steps == 0 || track.info.process == ProcessRef::none) continue;
      const ProcessInfo& process = writer.processes.at(static_cast<std::uint32_t>(track.info.process));
      if (!process.rank) keys_with_tracks.insert(process.key);
    }
  }
  const auto key = [&](const ProcessInfo& info, Own) {
    const std::uint32_t replica = recordings.of(info).replica;
    if (info.rank) return std::tuple(false, replica, *info.rank, Natural{});
    return std::tuple(true, keys_with_tracks.contains(info.key) ? 0U : 1U, 0U, Natural{info.key});
  };
  std::vector<Own> all = draft.sorted(&WriterCatalog::processes, key);
  std::erase_if(
      all, [&](Own own) { return draft.is_left_out(draft.writers[own.writer].process_parts[own.number]); });
  const auto info_of = [&](Own own) -> const ProcessInfo& {
    return draft.writers[own.writer].processes[own.number];
  };
  std::vector<ProcessRecord> processes;
  for (auto own = all.begin(); own != all.end();) {
    ProcessInfo info = info_of(*own);
    const std::uint32_t replica = recordings.of(info).replica;
    const bool keeps_rank = info.rank && replica == 0;
    const ProcessId id = keeps_rank ? *info.rank : processes.empty() ? 0 : processes.back().id + 1;
    for (; own != all.end() && key(info_of(*own), *own) == key(info, *own); ++own) {
      keep_least(info.name, info_of(*own).name);
      keep_least(info.host, info_of(*own).host);
      draft.set(&Translation::processes, *own, id);
    }
    if (replica > 0) info.name = fmt::format("rank {} of replica {}", *info.rank, replica + 1);
    if (info.name.empty()) info.name = fmt::format("{} {}", info.rank ? "rank" : "process", id);
    processes.push_back(
        {id, draft.strings.add(info.name), draft.strings.shared(info.host), keeps_rank ? 1U : 0U, 0, 0});
  }
  return processes;
}

std::string full_name(const CatalogDraft& draft, const DefinedTrack& track, const ProcessRecord* process,
                      TrackId id) {
  std::string name(process != nullptr ? draft.strings[process->name] : "");
  const std::string own = to_utf8(track.info.name);
  if (!own.empty() && own != name) name += (name.empty() ? "" : " / ") + own;
  if (name.empty()) name = fmt::format("track {}", id);
  return track.lane > 0 ? fmt::format("{} (lane {})", name, track.lane + 1) : name;
}

TrackLayout placed_layout(const CatalogDraft& draft, const DefinedTrack& track, std::uint32_t writer) {
  TrackLayout layout = track.layout;
  if (layout.source != kNone) return layout;
  layout.writer += draft.merged.plan.writers[writer].first_thread;
  layout.shift = draft.merged.plan.parts[track.part].shift;
  layout.begin = shifted(layout.begin, layout.shift);
  layout.end = shifted(layout.end, layout.shift);
  return layout;
}

}  // namespace

void add_tracks(CatalogDraft& draft, bool is_copy) {
  const Recordings recordings(draft);
  std::vector<ProcessRecord> processes = number_processes(draft, recordings);
  const auto recording_of = [&](const TrackInfo& track, std::uint32_t writer) {
    if (track.process == ProcessRef::none || track.recording > 0) return track.recording;
    return recordings.of(draft.writers[writer].processes.at(static_cast<std::uint32_t>(track.process))).turn;
  };
  const auto process_of = [&](ProcessRef process, std::uint32_t writer) {
    return Translation::look_up(draft.translation(writer).processes, static_cast<std::uint32_t>(process));
  };
  const std::vector<Own> all = draft.sorted(&WriterCatalog::tracks, [&](const DefinedTrack& track, Own own) {
    const TrackInfo& info = track.info;
    return std::tuple(process_of(info.process, own.writer),
                      is_copy ? TrackKind::thread : std::max(info.kind, TrackKind::thread),
                      draft.parts[track.part]->source, is_copy ? 0 : recording_of(info, own.writer),
                      info.order, Natural{info.name}, track.part, track.first_lane, track.lane);
  });
  std::vector<TrackRecord> records;
  std::unordered_map<std::uint64_t, TrackId> by_identity;
  std::set<StringId> hosts;
  for (const Own own : all) {
    DefinedTrack& track = draft.writers[own.writer].tracks[own.number];
    if (draft.is_left_out(track.part)) continue;
    const ProcessId process_id = process_of(track.info.process, own.writer);
    draft.set(&Translation::track_processes, own, process_id);
    draft.manifest.sampled = draft.manifest.sampled || track.sampled;
    if (track.layout.steps == 0) continue;

    const auto id = static_cast<TrackId>(records.size());
    ProcessRecord* process = process_id == kNone
                                 ? nullptr
                                 : &*std::ranges::lower_bound(processes, process_id, {}, &ProcessRecord::id);
    const bool leads = process != nullptr && process->track_count++ == 0;
    if (leads) {
      process->first_track = id;
      ++draft.manifest.processes;
      if (process->host != kNone) hosts.insert(process->host);
    }
    TrackKind kind = track.lane > 0 ? TrackKind::other : std::max(track.info.kind, TrackKind::thread);
    const std::uint32_t turn = recording_of(track.info, own.writer);
    // Each source recorded the process by itself, for as long as it chose.
    const std::uint32_t recording = turn + draft.parts[track.part]->source * kRecordingsOfSource;
    if (process != nullptr && kind == TrackKind::thread && (leads || recording != records.back().recording))
      kind = TrackKind::main;
    if (turn != track.info.recording) track.info.name += fmt::format(" (file {})", turn + 1);
    const std::uint32_t device = track.info.device.value_or(track.info.kind == TrackKind::gpu ? 0 : kNone);
    records.push_back({track.info.thread.value_or(kAbsent), track.info.pid.value_or(kAbsent),
                       track.info.tid.value_or(kAbsent),
                       draft.strings.add(full_name(draft, track, process, id)),
                       draft.strings.shared(track.info.name), process_id, track.lane,
                       static_cast<std::uint32_t>(kind), track.sampled ? 1U : 0U, device, recording});
    draft.merged.layouts.push_back(placed_layout(draft, track, own.writer));
    draft.set(&Translation::tracks, own, id);
    if (track.info.identity) by_identity[*track.info.identity] = id;
  }
  for (const Own own : all) {
    const auto& identity = draft.writers[own.writer].tracks[own.number].info.identity;
    if (identity && by_identity.contains(*identity))
      draft.set(&Translation::tracks, own, by_identity[*identity]);
  }
  draft.manifest.hosts = static_cast<std::uint32_t>(hosts.size());
  draft.manifest.catalog.tracks = draft.file.append(records);
  draft.manifest.catalog.processes = draft.file.append(processes);
}

}  // namespace rankscope
