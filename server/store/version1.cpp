#include "server/store/version1.h"

#include <filesystem>

#include "server/base/pack.h"
#include "server/model/rules.h"
#include "server/store/trace.h"

namespace rankscope {
namespace {

/// The fields of today's Collective, with the id of its operation's name in the place of its kind.
struct Version1Collective : Collective {
  StringId operation = kNone;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the codec knows the type.
  auto fields() {
    return std::tie(begin, end, communicator, sequence, communicator_name, operation, root, bytes,
                    member_count, members_file, members_offset, members_size);
  }
};

CollectiveKind kind_named(std::string_view operation) {
  auto kind = CollectiveKind::barrier;
  while (kind != CollectiveKind::other && name_of(kind) != operation)
    kind = static_cast<CollectiveKind>(static_cast<int>(kind) + 1);
  return kind;
}

/// Categories stay as they were, since the index is built on them.
std::vector<Meaning> derive_meanings(const Trace& trace) {
  const Rules rules("");
  const std::span<const Meaning> stored = trace.array(trace.manifest().catalog.meanings).all();
  // PyTorch's kernels were all marked as the GPU's, so what else lies on its streams is a range.
  const bool marks_kernels = trace.manifest().format == "chrome" &&
                             std::ranges::count(stored, Category::gpu, &Meaning::category) > 0;
  std::vector<Meaning> meanings;
  for (FunctionId function = 0; function < stored.size(); ++function) {
    const Category category = stored[function].category;
    Meaning meaning = recategorised(rules.meaning_of(trace.function_name(function), {category}), category);
    const bool is_range = category != Category::gpu && meaning.role != Role::communication_kernel &&
                          meaning.gpu_role != Role::gpu_synchronisation;
    if (marks_kernels && is_range) meaning.gpu_role = Role::annotation;
    meanings.push_back(meaning);
  }
  return meanings;
}

/// PyTorch gives each GPU its number as a pid. A lane follows its stream.
std::vector<TrackRecord> derive_devices(const Trace& trace) {
  std::vector<TrackRecord> tracks;
  for (TrackId id = 0; id < trace.track_count(); ++id) {
    TrackRecord track = trace.track(id);
    if (track.kind() == TrackKind::gpu)
      track.device = track.pid >= 0 && track.pid < kNone ? static_cast<std::uint32_t>(track.pid) : 0;
    if (track.lane > 0 && id > 0) track.device = tracks.back().device;
    tracks.push_back(track);
  }
  return tracks;
}

/// The bytes of collectives were stored as the source counted them.
ByteCounting byte_counting_of(const Trace& trace) {
  if (trace.manifest().format != "otf2") return ByteCounting::buffers;
  for (FunctionId function = 0; function < trace.functions().size(); ++function) {
    if (trace.function_name(function) == kEztraceRegion) return ByteCounting::arguments;
  }
  return ByteCounting::each_peer;
}

/// Writes a table again, with `change` applied to each record.
template <class Old, class Change>
Extent rewrite(const Executor& executor, const Trace& trace, Extent directory, std::uint32_t fields,
               CheckedFileWriter& file, Change change) {
  if (directory.size == 0) return directory;
  RecordTableWriter<std::invoke_result_t<Change, Old>> table(file);
  TableCursor<Old> cursor({trace.file(directory.file), directory, fields}, Interval::everything());
  for (; const Old* record = cursor.next(); executor.check()) table.add(change(*record));
  return table.finish();
}

std::vector<ShardRecord> derive_events(const Executor& executor, const Trace& trace,
                                       std::span<const TrackRecord> tracks, CheckedFileWriter& file) {
  const auto is_on = [&](const MessageEnd& end, Side side) {
    return end.track < tracks.size() && tracks[end.track].side() == side;
  };
  const auto find_launch = [&](Message flow) {
    if (is_on(flow.from, Side::host) && is_on(flow.to, Side::gpu)) flow.kind = ArrowKind::launch;
    return flow;
  };
  const auto find_kind = [&](const Version1Collective& old) {
    Collective collective = static_cast<const Collective&>(old);
    collective.kind = kind_named(trace.text(old.operation));
    return collective;
  };
  const FieldCounts& fields = trace.manifest().field_counts;
  const std::span<const ShardRecord> stored = trace.array(trace.manifest().shards).all();
  std::vector<ShardRecord> shards(stored.begin(), stored.end());
  for (ShardRecord& shard : shards) {
    shard.flows = rewrite<Message>(executor, trace, shard.flows, fields.message, file, find_launch);
    shard.collectives =
        rewrite<Version1Collective>(executor, trace, shard.collectives, fields.collective, file, find_kind);
  }
  return shards;
}

}  // namespace

Manifest read_version1_manifest(std::string_view bytes) {
  Manifest manifest{.version = 1, .field_counts = {17, 12, 7, 8, 3}};
  const auto take = [&](auto&... values) { (packing::get(bytes, values), ...); };
  const auto take_array = [&](auto& array, std::uint64_t record_size) {
    take(array.extent);
    array.record_size = record_size;
  };
  EventCounts& counts = manifest.counts;
  Catalog& catalog = manifest.catalog;
  take(manifest.format, manifest.name, manifest.paths, manifest.fingerprint, manifest.sampled,
       manifest.clocks_aligned, manifest.hosts, manifest.processes, manifest.span, manifest.extent,
       manifest.focus);
  take(counts.slots, counts.steps, counts.messages, counts.message_bytes, counts.backward_messages,
       counts.flows, counts.collectives, counts.markers);
  take(manifest.warnings, manifest.sources, manifest.files);
  take_array(catalog.string_ends, 8);
  take(catalog.string_bytes);
  take_array(catalog.functions, 16);
  take_array(catalog.meanings, 1);  // The category alone.
  take_array(catalog.contexts, 8);
  take_array(catalog.processes, 24);
  take_array(catalog.tracks, 48);
  take_array(catalog.counters, 40);
  take_array(catalog.writers, 48);
  take_array(catalog.record_ids, 8);
  take_array(manifest.track_layouts, 112);
  take_array(manifest.waiting_deviations, 8);
  take_array(manifest.counter_layouts, 32);
  take_array(manifest.shards, 96);
  return manifest;
}

Manifest migrate_version1(Executor& executor, const StoreRef& draft, Manifest manifest,
                          std::uint32_t number) {
  Manifest without_index = manifest;  // It may be damaged, and is not needed here.
  std::erase_if(without_index.files, is_index_file);
  write_manifest(draft, without_index, false);
  const Trace trace(draft, executor.front().cache);
  std::filesystem::remove(draft.manifest_path());

  CheckedFileWriter file(draft.data_path(number), number, draft.id);
  const std::vector<TrackRecord> tracks = derive_devices(trace);
  manifest.catalog.meanings = file.append(derive_meanings(trace));
  manifest.byte_counting = byte_counting_of(trace);
  manifest.catalog.tracks = file.append(tracks);
  manifest.shards = file.append(derive_events(executor, trace, tracks, file));
  file.finish(true);
  manifest.files.push_back(number);
  manifest.version = kStoreVersion;
  return manifest;
}

}  // namespace rankscope
