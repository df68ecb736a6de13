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
        if (!named || mark_of(id) != mark_of(tracks[i - 1]) ||
            track_parts_[id] == track_parts_[tracks[i - 1]])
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

MergedDefinitions
build_catalog(std::vector<Definitions> writers, const CategoryRules* rules, CheckedFileWriter& file,
              Manifest& manifest) {
  return CatalogBuilder(std::move(writers), file, manifest).build(rules);
}

}  // namespace rankscope
