// The catalog's processes and tracks.
#include <set>
#include <unordered_map>

#include "common/error.h"
#include "server/import/catalog_draft.h"
#include "server/model/job.h"

namespace rankscope {
namespace {

void keep_least(std::string& kept, const std::string& other) {
  if (!other.empty() && (kept.empty() || other < kept)) kept = other;
}

/// Ranks keep their numbers. The others follow, those with tracks first.
std::vector<ProcessRecord> number_processes(CatalogDraft& draft) {
  std::set<std::string_view> keys_with_tracks;
  for (const Definitions& writer : draft.writers) {
    for (const DefinedTrack& track : writer.tracks) {
      if (track.layout.steps == 0 || track.info.process == ProcessRef::none) continue;
      const ProcessInfo& process = writer.processes.at(static_cast<std::uint32_t>(track.info.process));
      if (!process.rank) keys_with_tracks.insert(process.key);
    }
  }
  const auto key = [&](const ProcessInfo& info, Own) {
    if (info.rank) return std::tuple(*info.rank, false, Natural{});
    return std::tuple(kNone, !keys_with_tracks.contains(info.key), Natural{info.key});
  };
  const std::vector<Own> all = draft.sorted(&Definitions::processes, key);
  const auto info_of = [&](Own own) -> const ProcessInfo& {
    return draft.writers[own.writer].processes[own.number];
  };
  std::vector<ProcessRecord> processes;
  for (auto own = all.begin(); own != all.end();) {
    ProcessInfo info = info_of(*own);
    const ProcessId id = info.rank.value_or(processes.empty() ? 0 : processes.back().id + 1);
    for (; own != all.end() && key(info_of(*own), *own) == key(info, *own); ++own) {
      keep_least(info.name, info_of(*own).name);
      keep_least(info.host, info_of(*own).host);
      draft.set(&Translation::processes, *own, id);
    }
    if (info.name.empty()) info.name = fmt::format("{} {}", info.rank ? "rank" : "process", id);
    processes.push_back(
        {id, draft.strings.add(info.name), draft.strings.shared(info.host), info.rank ? 1U : 0U, 0, 0});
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

/// A copy of a rank's file beside the original gives each of its tracks twice.
void note_repeated_tracks(CatalogDraft& draft, const std::vector<TrackRecord>& records,
                          const std::vector<std::uint32_t>& parts) {
  if (draft.merged.plan.part_shifts.size() < 2) return;
  const auto mark_of = [&](TrackId id) {
    const TrackRecord& track = records[id];
    const TrackLayout& layout = draft.merged.layouts[id];
    return std::tuple(track.process, track.thread, track.tid, layout.steps, layout.begin, layout.end);
  };
  std::vector<TrackId> tracks = all_below(records.size());
  std::ranges::stable_sort(tracks, {}, mark_of);
  for (std::size_t i = 1; i < tracks.size(); ++i) {
    const TrackId id = tracks[i];
    const bool named = records[id].tid != kAbsent && records[id].process != kNone;
    if (!named || mark_of(id) != mark_of(tracks[i - 1]) || parts[id] == parts[tracks[i - 1]]) continue;
    draft.merged.warnings.add_lazily("repeated_track", [&] {
      return fmt::format("two files hold the same track, so it counts twice; is one a copy? (first: {})",
                         draft.strings[records[id].name]);
    });
  }
}

TrackLayout placed_layout(const CatalogDraft& draft, const DefinedTrack& track, std::uint32_t writer) {
  TrackLayout layout = track.layout;
  if (layout.source != kNone) return layout;
  layout.writer = writer;
  layout.shift = draft.merged.plan.part_shifts[track.part];
  layout.begin = shifted(layout.begin, layout.shift);
  layout.end = shifted(layout.end, layout.shift);
  return layout;
}

}  // namespace

void add_tracks(CatalogDraft& draft, bool is_copy) {
  std::vector<ProcessRecord> processes = number_processes(draft);
  const auto process_of = [&](ProcessRef process, std::uint32_t writer) {
    return Translation::look_up(draft.translation(writer).processes, static_cast<std::uint32_t>(process));
  };
  const std::vector<Own> all = draft.sorted(&Definitions::tracks, [&](const DefinedTrack& track, Own own) {
    const TrackInfo& info = track.info;
    return std::tuple(process_of(info.process, own.writer),
                      is_copy ? TrackKind::thread : std::max(info.kind, TrackKind::thread), info.order,
                      Natural{info.name}, track.part, track.first_lane, track.lane);
  });
  std::vector<TrackRecord> records;
  std::vector<std::uint32_t> parts;
  std::unordered_map<std::uint64_t, TrackId> by_identity;
  std::set<StringId> hosts;
  for (const Own own : all) {
    const DefinedTrack& track = draft.writers[own.writer].tracks[own.number];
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
    if (leads && kind == TrackKind::thread) kind = TrackKind::main;
    records.push_back({track.info.thread.value_or(kAbsent), track.info.pid.value_or(kAbsent),
                       track.info.tid.value_or(kAbsent),
                       draft.strings.add(full_name(draft, track, process, id)),
                       draft.strings.shared(track.info.name), process_id, track.lane,
                       static_cast<std::uint32_t>(kind), track.sampled ? 1U : 0U});
    draft.merged.layouts.push_back(placed_layout(draft, track, own.writer));
    parts.push_back(track.part);
    draft.set(&Translation::tracks, own, id);
    if (track.info.identity) by_identity[*track.info.identity] = id;
  }
  for (const Own own : all) {
    const auto& identity = draft.writers[own.writer].tracks[own.number].info.identity;
    if (identity && by_identity.contains(*identity))
      draft.set(&Translation::tracks, own, by_identity[*identity]);
  }
  note_repeated_tracks(draft, records, parts);
  draft.manifest.hosts = static_cast<std::uint32_t>(hosts.size());
  draft.manifest.catalog.tracks = draft.file.append(records);
  draft.manifest.catalog.processes = draft.file.append(processes);
}

}  // namespace rankscope
