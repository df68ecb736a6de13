#include "server/import/store_builder.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <numeric>
#include <random>

#include "common/error.h"
#include "common/text.h"
#include "server/import/catalog_builder.h"
#include "server/import/event_stage.h"
#include "server/import/regrouping.h"
#include "server/import/track_stages.h"

namespace rankscope {
namespace {

/// With more source files than this their records are copied, since a process can map only so many.
constexpr std::size_t kMostMappedSources = 1024;
/// No store is smaller than its source by more than this.
constexpr std::uint64_t kGreatestShrinkage = 50;

/// Twice the distance of each track's waiting time from the median of its kind.
std::vector<std::uint64_t> waiting_deviations_of(const Trace& draft,
                                                 const std::vector<TrackLayout>& layouts) {
  constexpr std::size_t kKinds = 4;
  std::array<std::vector<std::uint64_t>, kKinds> waits;
  const auto kind_of = [&](TrackId track) { return static_cast<std::size_t>(draft.track(track).kind()); };
  for (TrackId track = 0; track < layouts.size(); ++track)
    waits[kind_of(track)].push_back(layouts[track].waiting);
  std::array<std::uint64_t, kKinds> twice_medians{};
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    auto& times = waits[kind];
    std::ranges::sort(times);
    if (!times.empty()) twice_medians[kind] = times[(times.size() - 1) / 2] + times[times.size() / 2];
  }
  std::vector<std::uint64_t> deviations;
  for (TrackId track = 0; track < layouts.size(); ++track) {
    const auto [low, high] =
        std::minmax({2 * static_cast<std::uint64_t>(layouts[track].waiting), twice_medians[kind_of(track)]});
    deviations.push_back(high - low);
  }
  return deviations;
}

template <class T>
std::vector<T> by_number(const std::vector<std::pair<std::uint32_t, T>>& numbered) {
  std::vector<T> values;
  for (const auto& [number, value] : numbered) {
    if (values.size() <= number) values.resize(number + 1);
    values[number] = value;
  }
  return values;
}

class StoreBuilder {
 public:
  StoreBuilder(Executor& executor, BuildRequest request)
      : executor_(executor), request_(std::move(request)), manifest_(request_.manifest) {
    std::random_device random;
    store_ = {request_.folder, std::uint64_t{random()} << 32 | random() | 1};
    manifest_.format = request_.ready.reader->format();
  }

  void build() {
    const Rules rules(request_.options.category_rules);
    executor_.progress("reading", 0);
    std::vector<std::uint64_t>& sizes = request_.ready.part_sizes;
    if (sizes.empty()) sizes = request_.ready.reader->part_sizes();
    check_space(std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0}));
    const std::uint32_t catalog_number = take_file_numbers(1);
    const NextStage stages = [this] { return next_stage(); };
    if (request_.ready.unpacked_folder.empty()) {  // A preview uses that of the whole trace.
      request_.ready.unpacked_folder = store_.folder;
      unpack_parts(executor_, stages, request_.ready, request_.options);
    }
    if (request_.early.on_previewable) request_.early.on_previewable(preview_maker(request_));
    std::vector<Extent> catalogs = read_parts(executor_, stages, request_.ready, request_.options);
    request_.ready.reader.reset();
    std::vector<WriterCatalog> writers =
        regroup_writers(executor_, stages, store_, std::move(catalogs), request_.options.fan_in);
    const auto catalog = create_data_file(store_, catalog_number);
    merged_ =
        build_catalog(std::move(writers), rules, request_.ready.source.copies_store, *catalog, manifest_);
    for (const Warning& given : manifest_.warnings)
      merged_.warnings.add(WarningKind::stored(given.kind), given.message, given.count);
    catalog->finish();
    writers_ = writer_records(executor_, stages, merged_.threads);

    write_final_manifest(index_and_match());
    remove_drafts();
  }

 private:
  void check_space(std::uint64_t source_bytes) const {
    const std::uint64_t available = std::filesystem::space(store_.folder).available;
    if (available < source_bytes / kGreatestShrinkage) {
      fail(ErrorCode::system,
           "only {} is free in {}, too little for a trace of {}; free some space there, or choose another "
           "folder",
           readable_bytes(available), std::filesystem::path(store_.folder).parent_path().string(),
           readable_bytes(source_bytes));
    }
  }

  /// Returns the first of `count` even numbers. Adding 1 makes them those of index files.
  std::uint32_t take_file_numbers(std::uint32_t count) {
    return std::exchange(next_file_, next_file_ + 2 * count);
  }
  StageSetting next_stage(bool index = false) {
    return {store_, take_file_numbers(executor_.ranks()) + (index ? 1 : 0), request_.options.memory_bytes};
  }

  /// Lists the data files that exist, but for those of earlier drafts.
  void list_files() {
    manifest_.files.clear();
    for (const auto& entry : std::filesystem::directory_iterator(store_.folder)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with("data-")) continue;
      const auto number = static_cast<std::uint32_t>(std::stoul(name.substr(5)));
      if (std::ranges::count(draft_files_, number) == 0) manifest_.files.push_back(number);
    }
    std::ranges::sort(manifest_.files);
  }

  Hull span_of_tracks() {
    Hull span;
    manifest_.counts.steps = 0;
    for (const TrackLayout& layout : merged_.layouts) {
      span.add(Interval{layout.begin, layout.end});
      manifest_.counts.steps += layout.steps;
    }
    return span;
  }

  /// Lets the other ranks see the tracks as they are now.
  void write_draft() {
    const std::uint32_t number = take_file_numbers(1);
    const auto file = create_data_file(store_, number);
    manifest_.catalog.writers = file->append(writers_);
    manifest_.track_layouts = file->append(merged_.layouts);
    file->finish();
    manifest_.span = manifest_.extent = manifest_.focus = span_of_tracks().interval();
    manifest_.warnings = merged_.warnings.sorted();
    list_files();
    draft_files_.push_back(number);
    ++store_.draft;
    write_manifest(store_, manifest_, false);
  }

  /// From the first and last record of each track that is read in place.
  void estimate_spans() {
    std::vector<std::unique_ptr<MappedFile>> files;
    for (const RecordSource& source : manifest_.sources) {
      files.push_back(std::make_unique<MappedFile>(source.file.path));
      files.back()->expect_random_access();
    }
    for (TrackLayout& layout : merged_.layouts) {
      if (layout.source == kNone) continue;
      const RecordSource& source = manifest_.sources[layout.source];
      const SourceRecords records(source, files[layout.source]->bytes(), layout.steps_offset, layout.steps);
      const Interval usable = usable_times(source);
      const Time first = records.time(0);
      const Time last = records.time(layout.steps - 1);
      layout.begin = usable.contains(first) ? first : 0;
      layout.end = usable.contains(last) ? std::max(layout.begin, last) : layout.begin;
    }
  }

  /// Returns the tracks that must be copied before they can be indexed.
  std::vector<TrackId> take(const std::vector<TrackOutcome>& outcomes) {
    std::vector<TrackId> unusable;
    for (const TrackOutcome& outcome : outcomes) {
      if (outcome.needs_copy) {
        unusable.push_back(outcome.track);
        continue;
      }
      merged_.layouts[outcome.track] = outcome.layout;
      merged_.warnings.add(outcome.warnings);
      manifest_.counts.slots += outcome.slots;
    }
    return unusable;
  }

  EventOutcome index_and_match() {
    const bool copy_all = request_.self_contained || manifest_.sources.size() > kMostMappedSources;
    std::vector<TrackId> to_index;
    std::vector<TrackId> to_copy;
    for (TrackId track = 0; track < merged_.layouts.size(); ++track) {
      (copy_all && merged_.layouts[track].source != kNone ? to_copy : to_index).push_back(track);
    }
    if (!copy_all) estimate_spans();
    write_draft();
    const auto in_place = [](const TrackLayout& layout) { return layout.source != kNone; };
    if (!copy_all && !to_index.empty() && std::ranges::all_of(merged_.layouts, in_place) &&
        request_.early.on_provisional) {
      request_.early.on_provisional(std::make_shared<Trace>(store_, executor_.front().cache));
    }
    const StageSetting indexing = next_stage(true);
    const StageSetting matching = next_stage();
    std::vector<TrackOutcome> indexed;
    EventOutcome events;
    executor_.side_by_side([&](Executor& own) { indexed = index_tracks(own, indexing, to_index); },
                           [&](Executor& own) { events = sort_events(own, matching, merged_.plan); });
    std::ranges::copy(take(indexed), std::back_inserter(to_copy));
    if (!to_copy.empty()) {
      take(copy_tracks(executor_, next_stage(), to_copy));
      write_draft();
      take(index_tracks(executor_, next_stage(true), to_copy));
    }
    if (copy_all) manifest_.sources.clear();
    return events;
  }

  void write_final_manifest(const EventOutcome& events) {
    const std::uint64_t slots = manifest_.counts.slots;
    manifest_.counts = events.counts;
    manifest_.counts.slots = manifest_.sampled ? 0 : slots;
    Hull span = span_of_tracks();
    span.add(events.messages);
    Hull extent = span;
    extent.add(events.others);
    manifest_.span = span.interval();
    manifest_.extent = extent.interval();
    manifest_.focus = merged_.focus.value_or(manifest_.span.length() > 0 ? manifest_.span : manifest_.extent);
    events.report(merged_.warnings);
    manifest_.warnings = merged_.warnings.sorted();

    const auto file = create_data_file(store_, take_file_numbers(1));
    manifest_.catalog.writers = file->append(writers_);
    manifest_.track_layouts = file->append(merged_.layouts);
    manifest_.waiting_deviations =
        file->append(waiting_deviations_of(Trace(store_, executor_.front().cache), merged_.layouts));
    manifest_.counter_layouts = file->append(by_number(events.counters));
    manifest_.shards = file->append(by_number(events.shards));
    file->finish();
    list_files();
    store_.draft = 0;
    // A cache that a power cut has damaged is rebuilt, but a user's store may be the only copy.
    if (request_.self_contained) sync_data_files();
    write_manifest(store_, manifest_, request_.self_contained);
  }

  void sync_data_files() const {
    for (const std::uint32_t number : manifest_.files) {
      const int descriptor = open(store_.data_path(number).c_str(), O_RDONLY | O_CLOEXEC);
      const bool synced = descriptor >= 0 && fsync(descriptor) == 0;
      if (descriptor >= 0) close(descriptor);
      if (!synced) fail_system("write", store_.data_path(number));
    }
  }

  void remove_drafts() const {
    for (const std::uint32_t number : draft_files_) unlink(store_.data_path(number).c_str());
    for (const auto& entry : std::filesystem::directory_iterator(store_.folder)) {
      const std::string name = entry.path().filename();
      if (name.starts_with("draft-") || name.starts_with("spill-")) unlink(entry.path().c_str());
    }
  }

  Executor& executor_;
  BuildRequest request_;
  Manifest& manifest_;
  StoreRef store_;
  MergedCatalog merged_;
  std::vector<WriterRecord> writers_;

  std::uint32_t next_file_ = 0;
  std::vector<std::uint32_t> draft_files_;
};

}  // namespace

void build_store(Executor& executor, BuildRequest request) {
  StoreBuilder(executor, std::move(request)).build();
}

}  // namespace rankscope
