#include "server/store/trace.h"

#include <sys/stat.h>

#include "common/error.h"
#include "server/base/pack.h"

namespace rankscope {
namespace {

/// Up to this many files are mapped at once, so that removing a cache does not harm a running server.
/// More are mapped when needed, since every rank opening every file would swamp a parallel file system.
constexpr std::size_t kFilesMappedAtOnce = 256;
constexpr std::uint32_t kMostDataFiles = 1U << 22;
constexpr std::size_t kSourcesKeptOpen = 16;

[[noreturn]] void fail_as_changed(const std::string& path) {
  fail(ErrorCode::unavailable,
       "{} was cut short, changed or removed while it was open; start the server again", path);
}

void check_unchanged(const SourceFile& file) {
  if (SourceFile::at(file.path) != file) fail_as_changed(file.path);
}

}  // namespace

Trace::Trace(StoreRef store, RankCache& cache) : store_(std::move(store)), cache_(cache) {
  const std::uint64_t expected_id = store_.id;
  manifest_ = read_manifest(store_);
  if (expected_id != 0 && store_.id != expected_id) {
    fail(ErrorCode::unavailable, "{} was replaced while it was open; start the server again", store_.folder);
  }
  if (manifest_.version != kStoreVersion)
    fail(ErrorCode::corrupt, "{} is of an earlier format, and has not been migrated", store_.folder);
  const std::uint32_t highest_file = manifest_.files.empty() ? kNone : std::ranges::max(manifest_.files);
  if (highest_file > kMostDataFiles) inconsistent_store();
  for (const Interval interval : {manifest_.span, manifest_.extent, manifest_.focus}) {
    if (!are_in_order(interval.begin, interval.end)) inconsistent_store();
  }
  files_ = decltype(files_)(highest_file + 1);
  sources_ = decltype(sources_)(manifest_.sources.size());
  if (manifest_.files.size() <= kFilesMappedAtOnce && !store_.provisional()) {
    for (const std::uint32_t number : manifest_.files) file(number);
  }

  const Catalog& catalog = manifest_.catalog;
  string_ends_ = array(catalog.string_ends);
  functions_ = array(catalog.functions);
  meanings_ = array(catalog.meanings);
  processes_ = array(catalog.processes);
  tracks_ = array(catalog.tracks);
  counters_ = array(catalog.counters);
  writers_ = array(catalog.writers);
  layouts_ = array(manifest_.track_layouts);
  counter_layouts_ = array(manifest_.counter_layouts);
  translations_ = decltype(translations_)(writers_.size());
  const auto unknown = [](Meaning meaning) {
    return static_cast<int>(meaning.category) >= kCategoryCount ||
           static_cast<int>(std::max(meaning.role, meaning.gpu_role)) >= kRoleCount;
  };
  if (meanings_.size() != functions_.size() || std::ranges::any_of(meanings_.all(), unknown))
    inconsistent_store();
  const std::uint64_t contexts = array(catalog.contexts).size();
  if (contexts == 0 || contexts >= kNone) inconsistent_store();
  context_count_ = static_cast<std::uint32_t>(contexts);
  record_ids_ = RecordIds(array(catalog.record_ids).all(), context_count_);
}

Trace::~Trace() = default;

std::string Trace::cache_key(const StoreRef& store) { return "trace " + pack(store); }

std::shared_ptr<const Trace> Trace::shared(const StoreRef& store, RankCache& cache) {
  return cache.get<Trace>(cache_key(store), [&] { return std::make_shared<Trace>(store, cache); });
}

template <class T, class Make>
const T& Trace::force(Lazy<T>& lazy, Make make) const {
  if (!lazy.made.load(std::memory_order_acquire)) {
    const std::lock_guard lock(mutex_);
    if (!lazy.made) lazy.value = make();
    lazy.made = true;
  }
  return lazy.value;
}

const CallTree& Trace::open_tree() const {
  return *force(tree_, [&] {
    const Catalog& catalog = manifest_.catalog;
    return catalog.call_tables.size == 0
               ? std::make_unique<CallTree>(array(catalog.contexts).all(), meanings_.all())
               : std::make_unique<CallTree>(read(catalog.call_tables), context_count_, functions_.size());
  });
}

const CheckedFile& Trace::file(std::uint64_t number) const {
  if (number >= files_.size()) inconsistent_store();
  return *force(files_[number], [&] {
    auto opened = std::make_unique<CheckedFile>(store_.data_path(number));
    if (opened->store_id() != store_.id) opened->damaged(opened->size());
    if (number % 2 == 1) opened->expect_random_access();
    return opened;
  });
}

const OpenSource& Trace::source(std::uint32_t number) const {
  if (number >= sources_.size()) inconsistent_store();
  auto& lazy = sources_[number];
  if (lazy.made) return *lazy.value;
  // The provisional trace and the final one share a mapping, so that pages are faulted in only once.
  // The cache is asked outside `force`, since whoever holds its lock may be waiting for ours.
  const SourceFile& wanted = manifest_.sources[number].file;
  auto opened = cache_.get<OpenSource>("source " + pack(wanted), [&] {
    check_unchanged(wanted);
    return std::make_shared<OpenSource>(wanted.path, sources_.size() <= kSourcesKeptOpen);
  });
  return *force(lazy, [&] { return opened; });
}

Trace::FileState Trace::FileState::at(std::string path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return {std::move(path), status.st_ino, status.st_size,
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
          status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

void Trace::check_sources() const {
  MappedFile::check_none_was_cut();
  const auto& sources = force(source_states_, [&] {
    std::vector<FileState> states;
    for (const RecordSource& mapped : manifest_.sources) {
      const FileState& now = states.emplace_back(FileState::at(mapped.file.path));
      if (SourceFile{now.path, static_cast<std::uint64_t>(now.size), now.modified_ns} != mapped.file)
        fail_as_changed(now.path);
    }
    return states;
  });
  for (const FileState& first : sources) {
    if (FileState::at(first.path) != first) fail_as_changed(first.path);
  }
  // A page's checksum is checked only once, so it would miss a store that is copied over this one. Files that
  // are renamed or removed stay mapped as they were, and a cache is never written to but by a rename.
  if (manifest_.fingerprint != 0 || store_.provisional()) return;
  const auto& own_files = force(file_states_, [&] {
    std::vector<FileState> states;
    states.reserve(manifest_.files.size());
    for (const std::uint32_t number : manifest_.files)
      states.push_back(FileState::at(store_.data_path(number)));
    return states;
  });
  for (const FileState& first : own_files) {
    const FileState now = FileState::at(first.path);
    if (now.inode == first.inode && (now.size != first.size || now.modified_ns != first.modified_ns))
      fail_as_changed(first.path);
  }
}

std::string_view Trace::text(StringId id) const {
  if (id == kNone) return {};
  const std::uint64_t begin = id == 0 ? 0 : string_ends_[id - 1];
  const Extent all = manifest_.catalog.string_bytes;
  return read({all.file, all.offset + begin, string_ends_[id] - begin});
}

const ProcessRecord* Trace::find_process(ProcessId id) const {
  if (id < processes_.size() && processes_[id].id == id) return &processes_[id];
  const std::uint64_t place =
      processes_.count_while([&](const ProcessRecord& process) { return process.id < id; });
  return place < processes_.size() && processes_[place].id == id ? &processes_[place] : nullptr;
}

std::span<const ContextId> Trace::translation(std::uint32_t writer) const {
  if (writer == kNone) return {};
  const Extent extent = writers_[writer].contexts;
  return force(translations_[writer], [&] {
    const auto contexts = array<ContextId>(extent).all();
    if (contexts.empty() || std::ranges::max(contexts) >= context_count_) inconsistent_store();
    return contexts;
  });
}

SourceRecords Trace::records(const TrackLayout& layout) const {
  const OpenSource& file = source(layout.source);
  return {manifest_.sources[layout.source], file.bytes(), layout.steps_offset, layout.steps};
}

StepSource Trace::steps(const TrackLayout& layout) const {
  if (layout.source != kNone) return {layout, source(layout.source), records(layout), record_ids_};
  return {layout, file(layout.steps_file), translation(layout.writer), context_count_};
}

StepSource Trace::steps(TrackId id) const {
  const TrackLayout& found = layout(id);
  StepSource blocks = steps(found);
  if (blocks.block_count() > 1 && !store_.provisional()) {
    blocks.use_block_times({file(found.index_file), found.block_times_offset, blocks.block_count()});
  }
  return blocks;
}

const Trace::Events& Trace::events() const {
  return force(events_, [&] {
    Events events;
    const FieldCounts& fields = manifest_.field_counts;
    const auto add = [&](auto& tables, Extent directory, std::uint32_t count) {
      if (directory.size > 0) tables.emplace_back(file(directory.file), directory, count);
    };
    for (const ShardRecord& shard : array(manifest_.shards).all()) {
      add(events.messages, shard.messages, fields.message);
      add(events.flows, shard.flows, fields.message);
      add(events.unreceived_sends, shard.unreceived_sends, fields.message);
      add(events.collectives, shard.collectives, fields.collective);
      add(events.markers, shard.markers, fields.marker);
    }
    return events;
  });
}

CheckedDecoder<CollectiveMember> Trace::members(const Collective& collective) const {
  return {read({collective.members_file, collective.members_offset, collective.members_size}),
          manifest_.field_counts.member};
}

RecordTable<CounterSample> Trace::counter_samples(std::uint32_t counter) const {
  const Extent directory = counter_layouts_[counter].samples;
  return {file(directory.file), directory, manifest_.field_counts.counter_sample};
}

CheckedArray<CounterSummary> Trace::counter_summaries(std::uint32_t counter) const {
  const CounterLayout& found = counter_layouts_[counter];
  return {file(found.samples.file), found.summaries_offset, found.samples.size / sizeof(TableBlock)};
}

}  // namespace rankscope
