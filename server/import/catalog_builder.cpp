#include "server/import/catalog_builder.h"

#include <fmt/core.h>

#include <set>

#include "common/intervals.h"
#include "server/import/catalog_recordings.h"

namespace rankscope {
namespace {

void order_parts(CatalogDraft& draft) {
  PartReport* main_share = nullptr;
  for (const Own own : draft.sorted(&WriterCatalog::parts, [](const PartReport& part, Own) {
         return std::pair(part.part, !part.is_main_share);
       })) {
    PartReport& part = draft.writers[own.writer].parts[own.number];
    if (main_share != nullptr && !part.is_main_share) {
      main_share->warnings.add_share(part.warnings);
      continue;
    }
    draft.parts.push_back(main_share = &part);
    draft.manifest.collectives_inferred |= part.infers_collectives;
    PartPlan& plan = draft.merged.plan.parts.emplace_back();
    if (!part.recording) continue;
    const auto hash = [](const std::string& name) { return name.empty() ? 0 : link_key(name).low; };
    plan.steps = {hash(part.recording->first_step), hash(part.recording->last_step)};
    plan.rank = part.recording->rank.value_or(kNone);
  }
}

/// By source, the time that becomes 0. Sources that tell the time of day share theirs, and others keep their
/// own.
std::vector<std::optional<__int128>> origins_of(CatalogDraft& draft,
                                                const std::vector<const PartReport*>& parts) {
  // Since 1970, this is in 2001. No clock that counts from a boot or from the start of a run gets so far.
  constexpr Time kLeastTimeOfDay = 1'000'000'000'000'000'000;
  std::vector<std::optional<__int128>> origins(parts.empty() ? 0 : parts.back()->source + 1);
  for (const PartReport* part : parts) {
    const __int128 earliest = __int128{part->base.value_or(0)} + part->earliest;
    if (part->base) origins[part->source] = std::min(origins[part->source].value_or(earliest), earliest);
  }
  std::optional<__int128> shared;
  std::size_t own_clocks = 0;
  for (const std::optional<__int128>& origin : origins) {
    if (origin && *origin >= kLeastTimeOfDay) {
      shared = std::min(shared.value_or(*origin), *origin);
    } else {
      ++own_clocks;
    }
  }
  for (std::optional<__int128>& origin : origins) {
    if (origin && *origin >= kLeastTimeOfDay) origin = shared;
  }
  if (own_clocks + (shared ? 1 : 0) > 1) {
    draft.merged.warnings.add(
        "separate_clocks",
        fmt::format("the sources ({}) share no clock, so they are shown as starting together; "
                    "what seems simultaneous across them may not have been",
                    draft.manifest.format));
  }
  return origins;
}

/// Where one source says where its activity lies, that of the others is all their tracks.
void widen_focus_to_other_sources(CatalogDraft& draft) {
  std::set<std::uint32_t> focused;
  for (const PartReport* part : draft.parts) {
    if (part->focus) focused.insert(part->source);
  }
  for (const WriterCatalog& writer : draft.writers) {
    for (const auto& [info, part, first_lane, lane, sampled, layout] : writer.tracks) {
      if (!draft.merged.focus || layout.steps == 0 || focused.contains(draft.parts[part]->source)) continue;
      const Time shift = draft.merged.plan.parts[part].shift;
      draft.merged.focus =
          hull_of(*draft.merged.focus, {shifted(layout.begin, shift), shifted(layout.end, shift)});
    }
  }
}

void place_parts(CatalogDraft& draft) {
  std::vector<const PartReport*> parts = draft.parts;
  std::erase_if(parts, [&](const PartReport* part) { return draft.is_left_out(part->part); });
  const std::vector<std::optional<__int128>> origins = origins_of(draft, parts);
  if (!origins.empty())
    draft.manifest.origin =
        static_cast<Time>(std::clamp<__int128>(origins[0].value_or(0), INT64_MIN, INT64_MAX));
  for (const PartReport* part : parts) {
    const __int128 distance = part->base ? *part->base - origins[part->source].value_or(0) : 0;
    const auto shift = static_cast<Time>(std::clamp<__int128>(distance, -2 * kTimeLimit, 2 * kTimeLimit));
    draft.merged.plan.parts[part->part].shift = shift;
    draft.merged.warnings.add(part->warnings, shift);
    if (!part->focus) continue;
    const Interval focus{shifted(part->focus->begin, shift), shifted(part->focus->end, shift)};
    draft.merged.plan.parts[part->part].recorded = focus;
    const Interval known = draft.merged.focus.value_or(focus);
    draft.merged.focus = {std::min(known.begin, focus.begin), std::max(known.end, focus.end)};
  }
}

void add_texts(CatalogDraft& draft) {
  for (const Own own : draft.sorted(&WriterCatalog::texts, [](std::string_view text, Own) { return text; })) {
    draft.set(&Translation::texts, own, draft.strings.shared(draft.writers[own.writer].texts[own.number]));
  }
}

void add_counters(CatalogDraft& draft) {
  const auto place_of = [&](const CounterInfo& info, std::uint32_t writer) {
    std::pair place(static_cast<ProcessId>(info.process), static_cast<TrackId>(info.track));
    draft.translation(writer).place(place.first, place.second);
    return place;
  };
  const auto key = [&](const DefinedCounter& counter, Own own) {
    const CounterInfo& info = counter.info;
    return std::tuple(place_of(info, own.writer), Natural{info.scope}, Natural{info.name}, counter.part,
                      counter.offset, own.number);
  };
  std::vector<CounterRecord> records;
  for (const Own own : draft.sorted(&WriterCatalog::counters, key)) {
    const auto& [info, part, offset, has_values] = draft.writers[own.writer].counters[own.number];
    if (!has_values || draft.is_left_out(part)) continue;
    draft.set(&Translation::counters, own, static_cast<std::uint32_t>(records.size()));
    const auto [process, track] = place_of(info, own.writer);
    records.push_back({draft.strings.shared(info.name), draft.strings.shared(info.unit),
                       draft.strings.shared(info.scope), draft.strings.shared(info.category), process, track,
                       info.accumulated ? 1U : 0U, info.color.value_or(kNone),
                       info.end ? shifted(*info.end, draft.merged.plan.parts[part].shift) : kAbsent});
  }
  draft.manifest.catalog.counters = draft.file.append(records);
}

}  // namespace

MergedCatalog build_catalog(std::vector<WriterCatalog> writers, const Rules& rules, bool is_copy,
                            CheckedFileWriter& file, Manifest& manifest) {
  CatalogDraft draft{std::move(writers), file, manifest};
  draft.merged.plan.writers.resize(draft.writers.size());
  order_parts(draft);
  leave_out_repeated_files(draft);
  place_parts(draft);
  widen_focus_to_other_sources(draft);
  add_texts(draft);
  add_calls(draft, rules);
  add_tracks(draft, is_copy);
  warn_of_missing_ranks(draft);
  add_counters(draft);
  for (const WriterCatalog& writer : draft.writers) draft.merged.plan.add_spill(writer.spill);
  draft.strings.write(file, manifest.catalog);
  return std::move(draft.merged);
}

}  // namespace rankscope
