#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "common/time.h"
#include "server/model/byte_counting.h"
#include "server/model/call_tree.h"
#include "server/model/events.h"
#include "server/store/record_codec.h"

/// The records of a store, as docs/store.md specifies them. A store grows without a new kStoreVersion by
/// entries of the manifest, and by fields at the end of the records that the manifest lists.
namespace rankscope {

inline constexpr std::uint32_t kStoreVersion = 2;
inline constexpr std::int64_t kAbsent = INT64_MIN;

struct FunctionRecord {
  StringId name;
  StringId source_file;
  std::uint32_t source_line;
  std::uint32_t file_color;  ///< Or kNone.
};

struct ProcessRecord {
  ProcessId id;
  StringId name;
  StringId host;
  std::uint32_t is_rank;  ///< Whether `id` is the source's own.
  TrackId first_track;
  std::uint32_t track_count;
};

struct TrackRecord {
  std::int64_t thread;  ///< These three may be kAbsent.
  std::int64_t pid;
  std::int64_t tid;
  StringId name;      ///< With its process and lane.
  StringId own_name;  ///< Without them.
  ProcessId process;
  std::uint32_t lane;  ///< Above 0 for slots that overlap those of an earlier track of the thread.
  std::uint32_t kind_number;
  std::uint32_t sampled;
  std::uint32_t device = kNone;  ///< Of a GPU stream and its lanes.
  std::uint32_t recording = 0;   ///< Which of its process's files it comes from.

  TrackKind kind() const { return static_cast<TrackKind>(kind_number & 3); }
  Side side() const { return device == kNone ? Side::host : Side::gpu; }
};

/// Where a track's steps and index lie.
struct TrackLayout {
  std::uint64_t steps = 0;
  Time begin = 0;   ///< Of the first step.
  Time end = 0;     ///< Of the last, which is always idle.
  Time active = 0;  ///< In any call; on a GPU, in its work.
  Time waiting = 0;
  Time shift = 0;                ///< Added to the times in blocks.
  std::uint32_t source = kNone;  ///< The record source that holds the steps, or kNone if the store does.
  std::uint32_t writer =
      kNone;  ///< Whose context numbers and attributes its blocks have; kNone: the store's own.
  std::uint32_t steps_file = 0;
  std::uint32_t index_file = 0;
  std::uint64_t steps_offset = 0;  ///< Of the first record in the source, or of the StepBlockRecords.
  // In the index file. A track of one block has none of them.
  std::uint64_t block_times_offset = 0;
  std::uint64_t height_tree_offset = 0;
  std::uint64_t totals_offset = 0;
  std::uint64_t levels_offset = 0;
  std::uint32_t lowest_level = 0;
  std::uint32_t level_count = 0;
  std::uint64_t longest_offset = 0;  ///< 0 if it has no lists of longest calls, like every sampled track.
};

struct StepBlockRecord {
  Time first_time;
  std::uint64_t offset;
  std::uint32_t steps_size;
  std::uint32_t attribute_count;
};

struct TotalsRecord {
  std::uint64_t offset;
  std::uint64_t size;  ///< 0 if this group's totals were not kept.
};

struct LevelRecord {
  std::uint64_t tiles_offset;
  std::uint64_t tile_count;
};

struct TileRecord {
  std::int64_t number;
  std::uint64_t offset_and_runs;  ///< offset << 8 | runs; 0 runs means plain cells.
};

/// One thread of the import. Blocks keep its numbers for contexts and attributes.
struct WriterRecord {
  Extent contexts;          ///< ContextIds, by its own numbers.
  Extent attribute_chunks;  ///< Extents.
};

struct CounterRecord {
  StringId name;
  StringId unit;
  StringId scope;
  StringId category;
  ProcessId process;
  TrackId track;
  std::uint32_t accumulated;
  std::uint32_t color;  ///< Or kNone.
  Time end;             ///< Until when the last value holds, or kAbsent for the end of the trace.
};

struct CounterLayout {
  Extent samples;
  std::uint64_t summaries_offset;  ///< A CounterSummary for each block.
};

struct CounterSummary {
  CounterSample first;
  CounterSample last;
  CounterLevels levels;  ///< From `first` to `last`.
};

/// Events are spread over shards, in no way that a query may rely on.
struct ShardRecord {
  Extent messages;
  Extent flows;
  Extent collectives;
  Extent markers;
  Extent unreceived_sends;
};

struct SourceFile {
  std::string path;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;

  /// Throws if it does not exist.
  static SourceFile at(const std::string& path);
  auto fields() { return std::tie(path, size, modified_ns); }
  bool operator==(const SourceFile&) const = default;
};

/// A file of (time, id) records that is read where it lies.
struct RecordSource {
  SourceFile file;
  std::uint32_t record_size = 12;
  bool big_endian = false;
  std::uint64_t time_mask = 0;
  std::uint64_t origin_ticks = 0;
  std::uint32_t ns_per_tick = 1;
  Interval plausible;

  auto fields() {
    return std::tie(file, record_size, big_endian, time_mask, origin_ticks, ns_per_tick, plausible);
  }
};

struct RecordId {
  std::uint32_t id;
  ContextId context;
};

struct Warning {
  std::string kind;
  std::uint64_t count = 0;
  std::string message;

  auto fields() { return std::tie(kind, count, message); }
};

struct EventCounts {
  std::uint64_t slots = 0;
  std::uint64_t steps = 0;
  std::uint64_t messages = 0;
  std::uint64_t message_bytes = 0;
  std::uint64_t backward_messages = 0;
  std::uint64_t flows = 0;
  std::uint64_t collectives = 0;
  std::uint64_t markers = 0;
};

/// Where an array lies, and how long its records were when it was written. It is empty if a store lacks it.
template <class Record>
struct ArrayOf {
  Extent extent;
  std::uint64_t record_size = sizeof(Record);

  ArrayOf& operator=(Extent written) { return *this = ArrayOf{written}; }
};

/// The arrays of definitions.
struct Catalog {
  ArrayOf<std::uint64_t> string_ends;  ///< Into `string_bytes`.
  Extent string_bytes;
  ArrayOf<FunctionRecord> functions;
  ArrayOf<Meaning> meanings;  ///< By function.
  ArrayOf<ContextRecord> contexts;
  Extent call_tables;  ///< As CallTree derives them from the contexts and meanings. A store may lack them.
  ArrayOf<ProcessRecord> processes;
  ArrayOf<TrackRecord> tracks;
  ArrayOf<CounterRecord> counters;
  ArrayOf<WriterRecord> writers;
  ArrayOf<RecordId> record_ids;
};

/// How many fields the records of the tables were written with.
struct FieldCounts {
  std::uint32_t message = kFieldCount<Message>;
  std::uint32_t collective = kFieldCount<Collective>;
  std::uint32_t member = kFieldCount<CollectiveMember>;
  std::uint32_t marker = kFieldCount<Marker>;
  std::uint32_t counter_sample = kFieldCount<CounterSample>;
};

struct Manifest {
  std::uint32_t version = kStoreVersion;  ///< An earlier one must be migrated before it is opened.
  std::string format;
  std::string name;
  std::vector<std::string> paths;
  std::uint64_t fingerprint = 0;  ///< Of the release and the source files, if this is a cache.
  bool sampled = false;
  bool clocks_aligned = false;
  std::uint32_t hosts = 0;
  std::uint32_t processes = 0;  ///< That have tracks.
  Interval span;                ///< Its end is the time of the last step or message.
  Interval extent;              ///< The same, with every other kind of event.
  Interval focus;               ///< Where a view should open.
  Time origin = 0;              ///< What time 0 is on the clock of the first source.
  EventCounts counts;
  std::vector<Warning> warnings;
  std::vector<RecordSource> sources;
  std::vector<std::uint32_t> files;  ///< The numbers of the data files.
  Catalog catalog;
  ArrayOf<TrackLayout> track_layouts;
  /// By track: twice the distance of its waiting time from the median of its kind.
  ArrayOf<std::uint64_t> waiting_deviations;
  ArrayOf<CounterLayout> counter_layouts;
  ArrayOf<ShardRecord> shards;
  FieldCounts field_counts;
  ByteCounting byte_counting = ByteCounting::buffers;  ///< Of the members of collectives.
  bool collectives_inferred = false;                   ///< From the calls, since the source records none.
};

constexpr bool is_index_file(std::uint32_t number) { return number % 2 == 1; }

/// Names one state of a store, for other ranks.
struct StoreRef {
  std::string folder;
  std::uint64_t id = 0;
  std::uint32_t draft = 0;  ///< Above 0 during an import, when there is no index yet.

  bool provisional() const { return draft > 0; }
  std::string manifest_path() const {
    return folder + (provisional() ? "/draft-" + std::to_string(draft) : "/manifest");
  }
  std::string data_path(std::uint64_t number) const { return folder + "/data-" + std::to_string(number); }
  auto fields() { return std::tie(folder, id, draft); }
};

/// Whether `folder` has a manifest, of any version.
bool is_store(const std::string& folder);
/// Fills in `store.id`. A newer version is thrown as `unsupported`, and damage as `corrupt`.
Manifest read_manifest(StoreRef& store);
void write_manifest(const StoreRef& store, Manifest manifest, bool durable);

}  // namespace rankscope
