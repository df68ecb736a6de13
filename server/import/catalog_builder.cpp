#include "server/import/catalog_builder.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include "common/error.h"
#include "common/text.h"
#include "server/import/growing_tree.h"
#include "server/import/interner.h"
#include "server/model/job.h"

namespace rankscope {
namespace {

/// Something that one writer defined.
struct Own {
  std::uint32_t writer;
  std::uint32_t number;
};

/// Orders as `natural_less` does, inside a tuple.
struct Natural {
  std::string_view text;
  std::strong_ordering operator<=>(const Natural& other) const {
    if (text == other.text) return std::strong_ordering::equal;
    return natural_less(text, other.text) ? std::strong_ordering::less : std::strong_ordering::greater;
  }
  bool operator==(const Natural&) const = default;
};

void keep_least(std::string& kept, const std::string& other) {
  if (!other.empty() && (kept.empty() || other < kept)) kept = other;
}

/// The new number of each context: depth-first, children by function.
std::vector<ContextId> depth_first_numbers(const std::vector<ContextRecord>& contexts) {
  std::vector<ContextId> sizes(contexts.size(), 1);
  for (std::size_t context = contexts.size() - 1; context > 0; --context)
    sizes[contexts[context].parent] += sizes[context];
  std::vector<ContextId> order(contexts.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  // A parent has a lower number than its children, so it gets its new one before them.
  std::ranges::sort(order, {}, [&](ContextId context) {
    return std::pair(contexts[context].parent, contexts[context].function);
  });
  std::vector<ContextId> numbers(contexts.size());
  std::vector<ContextId> next_child(contexts.size(), 1);
  for (const ContextId context : order) {
    numbers[context] = next_child[contexts[context].parent];
    next_child[contexts[context].parent] += sizes[context];
    next_child[context] = numbers[context] + 1;
  }
  return numbers;
}

class CatalogBuilder {
 public:
  CatalogBuilder(std::vector<Definitions> writers, CheckedFileWriter& file, Manifest& manifest)
      : writers_(std::move(writers)), file_(file), manifest_(manifest), catalog_(manifest.catalog) {
    merged_.plan.writers.resize(writers_.size());
  }

  MergedDefinitions build(const CategoryRules* rules) && {
    place_parts();
    add_texts();
    add_functions(rules);
    add_contexts();
    number_processes();
    add_tracks(rules == nullptr);
    add_counters();
    gather_spill();
    catalog_.processes = file_.append(processes_);
    catalog_.string_ends = file_.append(string_ends_);
    catalog_.string_bytes = file_.append(string_bytes_);
    return std::move(merged_);
  }

 private:
  Translation& translation(std::uint32_t writer) { return merged_.plan.writers[writer]; }

  /// All that the writers have in one of their lists, sorted by `key`.
  template <class T, class Key>
  std::vector<Own> sorted(std::vector<T> Definitions::*list, Key key) const {
    std::vector<Own> all;
    for (std::uint32_t writer = 0; writer < writers_.size(); ++writer) {
      for (std::uint32_t number = 0; number < (writers_[writer].*list).size(); ++number)
        all.push_back({writer, number});
    }
    const auto less = [&](Own a, Own b) {
      return key((writers_[a.writer].*list)[a.number], a) < key((writers_[b.writer].*list)[b.number], b);
    };
    if (!std::is_sorted(all.begin(), all.end(), less)) std::sort(all.begin(), all.end(), less);
    return all;
  }
  void set(std::vector<std::uint32_t> Translation::*table, Own own, std::uint32_t value) {
    std::vector<std::uint32_t>& values = translation(own.writer).*table;
    if (values.size() <= own.number) values.resize(own.number + 1, kNone);
    values[own.number] = value;
  }

  StringId add_string(std::string_view text) {
    string_bytes_ += to_utf8(text);
    string_ends_.push_back(string_bytes_.size());
    return static_cast<StringId>(string_ends_.size() - 1);
  }
  /// For texts that recur. Empty is kNone.
  StringId shared_string(std::string_view text) {
    if (text.empty()) return kNone;
    const auto [number, is_new] = shared_numbers_.intern(text);
    if (is_new) shared_strings_.push_back(add_string(text));
    return shared_strings_[number];
  }
  std::string_view string_at(StringId id) const {
    const std::uint64_t begin = id == 0 ? 0 : string_ends_[id - 1];
    return std::string_view(string_bytes_).substr(begin, string_ends_[id] - begin);
  }

  void place_parts() {
    std::vector<const PartReport*> parts;
    for (const Own own : sorted(&Definitions::parts, [](const PartReport& part, Own) { return part.part; })) {
      parts.push_back(&writers_[own.writer].parts[own.number]);
    }
    std::optional<__int128> origin;
    for (const PartReport* part : parts) {
      const __int128 earliest = __int128{part->base.value_or(0)} + part->earliest;
      if (part->base) origin = std::min(origin.value_or(earliest), earliest);
    }
    for (const PartReport* part : parts) {
      const auto shift = static_cast<Time>(
          part->base ? std::clamp<__int128>(*part->base - *origin, -2 * kTimeLimit, 2 * kTimeLimit) : 0);
      merged_.plan.part_shifts.push_back(shift);
      merged_.warnings.add(part->warnings);
      if (!part->focus) continue;
      const Interval focus{shifted(part->focus->begin, shift), shifted(part->focus->end, shift)};
      const Interval known = merged_.focus.value_or(focus);
      merged_.focus = {std::min(known.begin, focus.begin), std::max(known.end, focus.end)};
    }
  }

  void add_texts() {
    for (const Own own :
         sorted(&Definitions::texts, [](const std::string& text, Own) { return std::string_view(text); })) {
      set(&Translation::texts, own, shared_string(writers_[own.writer].texts[own.number]));
    }
  }

  void add_functions(const CategoryRules* rules) {
    std::vector<std::pair<std::string_view, FunctionInfo>> functions;
    for (const Own own : sorted(&Definitions::function_names,
                                [](const std::string& name, Own) { return std::string_view(name); })) {
      const std::string& name = writers_[own.writer].function_names[own.number];
      if (functions.empty() || functions.back().first != name) functions.emplace_back(name, FunctionInfo{});
      merge_function_info(functions.back().second, writers_[own.writer].functions[own.number]);
      set(&Translation::functions, own, static_cast<FunctionId>(functions.size() - 1));
    }
    std::vector<FunctionRecord> records;
    std::vector<Category> categories;
    for (const auto& [name, info] : functions) {
      records.push_back(
          {add_string(name), shared_string(info.source_file), info.source_line, info.color.value_or(kNone)});
      const std::optional<Category> ruled = rules != nullptr ? rules->match(name) : std::nullopt;
      categories.push_back(ruled.value_or(info.category.value_or(Category::compute)));
    }
    catalog_.functions = file_.append(records);
    catalog_.categories = file_.append(categories);
  }

  void add_contexts() {
    GrowingTree tree;
    std::vector<std::vector<ContextId>> tables;
    for (std::uint32_t writer = 0; writer < writers_.size(); ++writer) {
      auto& table = tables.emplace_back(1, kIdle);
      for (const ContextRecord own : std::span(writers_[writer].contexts).subspan(1)) {
        table.push_back(tree.child(table[own.parent], translation(writer).functions.at(own.function)));
      }
    }
    const std::vector<ContextId> numbers = depth_first_numbers(tree.records());
    std::vector<ContextRecord> records(numbers.size());
    for (ContextId old = 0; old < numbers.size(); ++old)
      records[numbers[old]] = {numbers[tree.parent(old)], tree.function(old)};
    catalog_.contexts = file_.append(records);

    std::vector<WriterRecord> writer_records;
    std::vector<RecordId> ids;
    for (std::uint32_t writer = 0; writer < writers_.size(); ++writer) {
      for (ContextId& context : tables[writer]) context = numbers[context];
      writer_records.push_back({file_.append(tables[writer]), writers_[writer].attribute_chunks});
      manifest_.sampled = manifest_.sampled || !writers_[writer].record_ids.empty();
      for (const RecordId own : writers_[writer].record_ids)
        ids.push_back({own.id, tables[writer].at(own.context)});
      manifest_.sources.insert(manifest_.sources.end(), writers_[writer].sources.begin(),
                               writers_[writer].sources.end());
    }
    std::ranges::stable_sort(ids, {}, &RecordId::id);
    catalog_.writers = file_.append(writer_records);
    catalog_.record_ids = file_.append(ids);
  }

  /// Ranks keep their numbers. The others follow, those with tracks first.
  void number_processes() {
    std::set<std::string_view> keys_with_tracks;
    for (const Definitions& writer : writers_) {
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
    const std::vector<Own> all = sorted(&Definitions::processes, key);
    const auto info_of = [&](Own own) -> const ProcessInfo& {
      return writers_[own.writer].processes[own.number];
    };
    for (auto own = all.begin(); own != all.end();) {
      ProcessInfo info = info_of(*own);
      const ProcessId id = info.rank.value_or(processes_.empty() ? 0 : processes_.back().id + 1);
      for (; own != all.end() && key(info_of(*own), *own) == key(info, *own); ++own) {
        keep_least(info.name, info_of(*own).name);
        keep_least(info.host, info_of(*own).host);
        set(&Translation::processes, *own, id);
      }
      if (info.name.empty()) info.name = fmt::format("{} {}", info.rank ? "rank" : "process", id);
      processes_.push_back({id, add_string(info.name), shared_string(info.host), info.rank ? 1U : 0U, 0, 0});
    }
  }

  ProcessId process_of(ProcessRef process, std::uint32_t writer) {
    return Translation::look_up(translation(writer).processes, static_cast<std::uint32_t>(process));
  }

  std::string full_name(const DefinedTrack& track, const ProcessRecord* process, TrackId id) const {
    std::string name(process != nullptr ? string_at(process->name) : "");
    const std::string own = to_utf8(track.info.name);
    if (!own.empty() && own != name) name += (name.empty() ? "" : " / ") + own;
    if (name.empty()) name = fmt::format("track {}", id);
    return track.lane > 0 ? fmt::format("{} (lane {})", name, track.lane + 1) : name;
  }

  void add_tracks(bool is_copy) {
    const std::vector<Own> all = sorted(&Definitions::tracks, [&](const DefinedTrack& track, Own own) {
      const TrackInfo& info = track.info;
      return std::tuple(process_of(info.process, own.writer),
                        is_copy ? TrackKind::thread : std::max(info.kind, TrackKind::thread), info.order,
                        Natural{info.name}, track.part, track.first_lane, track.lane);
    });
    std::vector<TrackRecord> records;
    std::unordered_map<std::uint64_t, TrackId> by_identity;
    std::set<StringId> hosts;
    for (const Own own : all) {
      const DefinedTrack& track = writers_[own.writer].tracks[own.number];
      const ProcessId process_id = process_of(track.info.process, own.writer);
      set(&Translation::track_processes, own, process_id);
      manifest_.sampled = manifest_.sampled || track.sampled;
      if (track.layout.steps == 0) continue;

      const auto id = static_cast<TrackId>(records.size());
      ProcessRecord* process =
          process_id == kNone ? nullptr
                              : &*std::ranges::lower_bound(processes_, process_id, {}, &ProcessRecord::id);
      const bool leads = process != nullptr && process->track_count++ == 0;
      if (leads) {
        process->first_track = id;
        ++manifest_.processes;
        if (process->host != kNone) hosts.insert(process->host);
      }
      TrackKind kind = track.lane > 0 ? TrackKind::other : std::max(track.info.kind, TrackKind::thread);
      if (leads && kind == TrackKind::thread) kind = TrackKind::main;
      records.push_back({track.info.thread.value_or(kAbsent), track.info.pid.value_or(kAbsent),
                         track.info.tid.value_or(kAbsent), add_string(full_name(track, process, id)),
                         shared_string(track.info.name), process_id, track.lane,
                         static_cast<std::uint32_t>(kind), track.sampled ? 1U : 0U});
      merged_.layouts.push_back(placed_layout(track, own.writer));
      track_parts_.push_back(track.part);
      set(&Translation::tracks, own, id);
      if (track.info.identity) by_identity[*track.info.identity] = id;
    }
    for (const Own own : all) {
      const auto& identity = writers_[own.writer].tracks[own.number].info.identity;
      if (identity && by_identity.contains(*identity)) set(&Translation::tracks, own, by_identity[*identity]);
    }
    note_repeated_tracks(records);
    manifest_.hosts = static_cast<std::uint32_t>(hosts.size());
    catalog_.tracks = file_.append(records);
  }

  /// A copy of a rank's file beside the original gives each of its tracks twice.
  void note_repeated_tracks(const std::vector<TrackRecord>& records) {
    if (merged_.plan.part_shifts.size() < 2) return;
    const auto mark_of = [&](TrackId id) {
      const TrackRecord& track = records[id];
      const TrackLayout& layout = merged_.layouts[id];
      return std::tuple(track.process, track.thread, track.tid, layout.steps, layout.begin, layout.end);
    };
    std::vector<TrackId> tracks = all_below(records.size());
    std::ranges::stable_sort(tracks, {}, mark_of);
    for (std::size_t i = 1; i < tracks.size(); ++i) {
      const TrackId id = tracks[i];
      const bool named = records[id].tid != kAbsent && records[id].process != kNone;
      if (!named || mark_of(id) != mark_of(tracks[i - 1]) || track_parts_[id] == track_parts_[tracks[i - 1]])
        continue;
      merged_.warnings.add_lazily("repeated_track", [&] {
        return fmt::format("two files hold the same track, so it counts twice; is one a copy? (first: {})",
                           string_at(records[id].name));
      });
    }
  }

  TrackLayout placed_layout(const DefinedTrack& track, std::uint32_t writer) const {
    TrackLayout layout = track.layout;
    if (layout.source != kNone) return layout;
    layout.writer = writer;
    layout.shift = merged_.plan.part_shifts[track.part];
    layout.begin = shifted(layout.begin, layout.shift);
    layout.end = shifted(layout.end, layout.shift);
    return layout;
  }

  void add_counters() {
    const auto place_of = [&](const CounterInfo& info, std::uint32_t writer) {
      std::pair place(static_cast<ProcessId>(info.process), static_cast<TrackId>(info.track));
      translation(writer).place(place.first, place.second);
      return place;
    };
    const auto key = [&](const DefinedCounter& counter, Own own) {
      const CounterInfo& info = counter.info;
      return std::tuple(place_of(info, own.writer), Natural{info.scope}, Natural{info.name}, counter.part,
                        own.number);
    };
    std::vector<CounterRecord> records;
    for (const Own own : sorted(&Definitions::counters, key)) {
      const auto& [info, part, has_values] = writers_[own.writer].counters[own.number];
      if (!has_values) continue;
      set(&Translation::counters, own, static_cast<std::uint32_t>(records.size()));
      const auto [process, track] = place_of(info, own.writer);
      records.push_back({shared_string(info.name), shared_string(info.unit), shared_string(info.scope),
                         shared_string(info.category), process, track, info.accumulated ? 1U : 0U,
                         info.color.value_or(kNone),
                         info.end ? shifted(*info.end, merged_.plan.part_shifts[part]) : kAbsent});
    }
    catalog_.counters = file_.append(records);
  }

  void gather_spill() {
    std::vector<std::uint64_t>& sums = merged_.plan.shard_bytes;
    for (const Definitions& writer : writers_) {
      merged_.plan.directories.push_back(writer.spill.directory);
      sums.resize(writer.spill.shard_bytes.size());
      std::ranges::transform(sums, writer.spill.shard_bytes, sums.begin(), std::plus());
    }
  }

  std::vector<Definitions> writers_;
  CheckedFileWriter& file_;
  Manifest& manifest_;
  Catalog& catalog_;
  MergedDefinitions merged_;
  std::vector<ProcessRecord> processes_;
  std::vector<std::uint32_t> track_parts_;
  std::string string_bytes_;
  std::vector<std::uint64_t> string_ends_;
  Interner shared_numbers_;
  std::vector<StringId> shared_strings_;
};

}  // namespace

MergedDefinitions build_catalog(std::vector<Definitions> writers, const CategoryRules* rules,
                                CheckedFileWriter& file, Manifest& manifest) {
  return CatalogBuilder(std::move(writers), file, manifest).build(rules);
}

}  // namespace rankscope
