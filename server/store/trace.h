#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "server/base/job.h"
#include "server/model/call_tree.h"
#include "server/model/events.h"
#include "server/store/layout.h"
#include "server/store/record_table.h"
#include "server/store/step_source.h"

namespace rankscope {

inline bool is_sound(const TrackLayout& layout) {
  return are_in_order(layout.begin, layout.end) && layout.steps <= kTimeLimit && layout.waiting >= 0 &&
         layout.waiting <= layout.active && layout.active <= layout.end - layout.begin;
}
inline bool is_sound(const CounterRecord& counter) {
  return counter.end == kAbsent || is_valid_time(counter.end);
}
inline bool is_sound(const CounterSummary& summary) {
  return are_in_order(summary.first.time, summary.last.time) && summary.levels.covered >= 0 &&
         summary.levels.covered <= summary.last.time - summary.first.time;
}

/// An open store. Thread-safe. Anything may throw `ErrorCode::corrupt`, since pages are checked on first use,
/// and so does a number that is out of range. Views that it hands out hold as long as it does.
class Trace {
 public:
  /// Unless `store.id` is 0, throws if the folder now holds another store.
  Trace(StoreRef store, RankCache& cache);
  ~Trace();
  /// The rank's one instance.
  static std::shared_ptr<const Trace> shared(const StoreRef& store, RankCache& cache);
  static std::string cache_key(const StoreRef& store);

  const StoreRef& store() const { return store_; }
  /// From 1, and never the same for two instances. A store that is opened again may get its old address.
  std::uint64_t serial() const { return serial_; }
  const Manifest& manifest() const { return manifest_; }
  /// Checking it takes time for each context, so that waits for the first call.
  const CallTree& tree() const {
    return tree_.made.load(std::memory_order_acquire) ? *tree_.value : open_tree();
  }

  /// Empty for kNone.
  std::string_view text(StringId id) const;
  const CheckedArray<FunctionRecord>& functions() const { return functions_; }
  std::string_view function_name(FunctionId id) const { return text(functions_[id].name); }
  /// That of plain work for kNone.
  Meaning meaning(FunctionId id) const { return id == kNone ? Meaning() : meanings_[id]; }
  Category category(FunctionId id) const { return meaning(id).category; }
  /// On the host.
  Role role(FunctionId id) const { return meaning(id).role; }

  /// By rising id. Those that are only the end of a message have no tracks.
  const CheckedArray<ProcessRecord>& processes() const { return processes_; }
  /// Null if there is no such process.
  const ProcessRecord* find_process(ProcessId id) const;

  std::uint32_t track_count() const { return static_cast<std::uint32_t>(tracks_.size()); }
  const TrackRecord& track(TrackId id) const { return tracks_[id]; }
  const TrackLayout& layout(TrackId id) const { return layouts_[id]; }
  StepSource steps(TrackId id) const;
  /// For a layout that need not be in the store yet.
  StepSource steps(const TrackLayout& layout) const;
  /// Requires a layout whose steps lie in a source.
  SourceRecords records(const TrackLayout& layout) const;
  const RecordIds& record_ids() const { return record_ids_; }

  /// One table for each shard that has any. `messages` has the wiring too, and `flows` the launches.
  const std::vector<RecordTable<Message>>& messages() const { return events().messages; }
  const std::vector<RecordTable<Message>>& flows() const { return events().flows; }
  const std::vector<RecordTable<Message>>& unreceived_sends() const { return events().unreceived_sends; }
  const std::vector<RecordTable<Collective>>& collectives() const { return events().collectives; }
  const std::vector<RecordTable<Marker>>& markers() const { return events().markers; }
  CheckedDecoder<CollectiveMember> members(const Collective& collective) const;
  /// What a member put in and got out, as CollectiveCall counts it.
  MemberBytes bytes_of(const Collective& collective, const CollectiveMember& member) const {
    return buffer_bytes(manifest_.byte_counting, collective.kind, collective.member_count,
                        member.process == collective.root, {member.bytes_sent, member.bytes_received});
  }

  const CheckedArray<CounterRecord>& counters() const { return counters_; }
  RecordTable<CounterSample> counter_samples(std::uint32_t counter) const;
  /// One for each block of its samples.
  CheckedArray<CounterSummary> counter_summaries(std::uint32_t counter) const;

  const WriterRecord& writer(std::uint32_t number) const { return writers_[number]; }
  const CheckedFile& file(std::uint64_t number) const;
  std::string_view read(Extent extent) const { return file(extent.file).read(extent.offset, extent.size); }
  template <class T>
  CheckedArray<T> array(Extent extent) const {
    if (extent.size == 0) return {};
    return {file(extent.file), extent.offset, extent.size / sizeof(T)};
  }
  /// Records of another length are copied once: cut, or filled up with the defaults of their last fields.
  template <class T>
  CheckedArray<T> array(const ArrayOf<T>& stored) const {
    if (stored.record_size == sizeof(T) || stored.extent.size == 0) return array<T>(stored.extent);
    if (stored.record_size == 0) inconsistent_store();
    const std::lock_guard lock(mutex_);
    std::shared_ptr<void>& copy = resized_arrays_[{stored.extent.file, stored.extent.offset, sizeof(T)}];
    if (!copy) {
      const std::string_view bytes = read(stored.extent);
      std::vector<T> records(bytes.size() / stored.record_size);
      for (std::size_t i = 0; i < records.size(); ++i) {
        bytes.copy(reinterpret_cast<char*>(&records[i]), std::min<std::size_t>(sizeof(T), stored.record_size),
                   i * stored.record_size);
      }
      copy = std::make_shared<std::vector<T>>(std::move(records));
    }
    return CheckedArray<T>(*static_cast<const std::vector<T>*>(copy.get()));
  }

  /// Throws if any source that is read in place, or any file of a user's store, has been written to since the
  /// first call, or the source since it was indexed. It costs a `stat` for each.
  void check_sources() const;

 private:
  /// A value that is made when it is first needed.
  template <class T>
  struct Lazy {
    std::atomic<bool> made = false;
    T value{};
  };
  template <class T, class Make>
  const T& force(Lazy<T>& lazy, Make make) const;

  /// All zero for a missing file. The time of the last change of status also tells of a file that was
  /// rewritten and given its old time of modification.
  struct FileState {
    std::string path;
    std::uint64_t inode = 0;
    std::int64_t size = 0;
    std::int64_t modified_ns = 0;
    std::int64_t changed_ns = 0;

    static FileState at(std::string path);
    bool operator==(const FileState&) const = default;
  };

  struct Events {
    std::vector<RecordTable<Message>> messages;
    std::vector<RecordTable<Message>> flows;
    std::vector<RecordTable<Message>> unreceived_sends;
    std::vector<RecordTable<Collective>> collectives;
    std::vector<RecordTable<Marker>> markers;
  };
  const CallTree& open_tree() const;
  const Events& events() const;
  const OpenSource& source(std::uint32_t number) const;
  std::span<const ContextId> translation(std::uint32_t writer) const;

  static inline std::atomic<std::uint64_t> opened_ = 0;
  const std::uint64_t serial_ = ++opened_;
  StoreRef store_;
  RankCache& cache_;
  Manifest manifest_;
  mutable std::recursive_mutex mutex_;
  mutable std::vector<Lazy<std::unique_ptr<CheckedFile>>> files_;
  mutable std::vector<Lazy<std::shared_ptr<OpenSource>>> sources_;
  mutable std::vector<Lazy<std::span<const ContextId>>> translations_;
  mutable Lazy<std::unique_ptr<CallTree>> tree_;
  mutable Lazy<Events> events_;
  mutable Lazy<std::vector<FileState>> source_states_;
  mutable Lazy<std::vector<FileState>> file_states_;
  mutable std::map<std::array<std::uint64_t, 3>, std::shared_ptr<void>> resized_arrays_;

  CheckedArray<std::uint64_t> string_ends_;
  CheckedArray<FunctionRecord> functions_;
  CheckedArray<Meaning> meanings_;
  CheckedArray<ProcessRecord> processes_;
  CheckedArray<TrackRecord> tracks_;
  CheckedArray<TrackLayout> layouts_;
  CheckedArray<CounterRecord> counters_;
  CheckedArray<CounterLayout> counter_layouts_;
  CheckedArray<WriterRecord> writers_;
  std::uint32_t context_count_ = 0;
  RecordIds record_ids_;
};

}  // namespace rankscope
