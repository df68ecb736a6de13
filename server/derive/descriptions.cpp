#include "server/derive/descriptions.h"

#include "common/intervals.h"
#include "server/store/track_slots.h"

#include "common/intervals.h"

namespace rankscope {
namespace {

std::optional<std::int64_t> unless_absent(std::int64_t number) {
  return number == kAbsent ? std::nullopt : std::optional(number);
}
std::optional<std::uint32_t> unless_none(std::uint32_t number) {
  return number == kNone ? std::nullopt : std::optional(number);
}

/// A sink sorts an extra lane with its thread, so it needs the kind of that.
TrackKind kind_of_thread(const Trace& trace, TrackId id) {
  while (id > 0 && trace.track(id).lane > 0 && trace.track(id - 1).process == trace.track(id).process) --id;
  return trace.track(id).lane > 0 ? TrackKind::thread : trace.track(id).kind();
}

}  // namespace

ProcessInfo process_info(const Trace& trace, const Subtrace& subtrace, ProcessId id) {
  const ProcessRecord* record = trace.find_process(id);
  if (record == nullptr) inconsistent_store();
  // Where some processes are left out, only a rank keeps the others' numbers.
  const bool has_rank = record->is_rank != 0 || !subtrace.is_whole();
  return {has_rank ? std::optional(id) : std::nullopt, std::to_string(id),
          std::string(trace.text(record->name)), std::string(trace.text(record->host))};
}

TrackInfo track_info(const Trace& trace, const Subtrace& subtrace, TrackId id) {
  const TrackRecord& record = trace.track(id);
  const Interval life = overlap_of({trace.layout(id).begin, trace.layout(id).end}, subtrace.window);
  const bool outlives_calls = record.sampled == 0 && life.length() > 0 &&
                              (context_at(trace, id, trace.layout(id).begin) == kIdle ||
                               context_at(trace, id, trace.layout(id).end - 1) == kIdle);
  return {.name = std::string(trace.text(record.own_name)),
          .kind = kind_of_thread(trace, id),
          .order = id,
          .thread = unless_absent(record.thread),
          .pid = unless_absent(record.pid),
          .tid = unless_absent(record.tid),
          .device = unless_none(record.device),
          .recording = record.recording,
          .identity = id,
          .lane = record.lane,
          .life = outlives_calls ? std::optional(life) : std::nullopt};
}

FunctionInfo function_info(const Trace& trace, FunctionId id) {
  const FunctionRecord& record = trace.functions()[id];
  return {{.settled = trace.meaning(id)},
          unless_none(record.file_color),
          std::string(trace.text(record.source_file)),
          record.source_line};
}

CounterInfo counter_info(const Trace& trace, const Subtrace& subtrace, std::uint32_t number) {
  const CounterRecord& record = trace.counters()[number];
  CounterInfo info{.name = std::string(trace.text(record.name)),
                   .unit = std::string(trace.text(record.unit)),
                   .scope = std::string(trace.text(record.scope)),
                   .category = std::string(trace.text(record.category)),
                   .accumulated = record.accumulated != 0,
                   .color = unless_none(record.color),
                   .end = unless_absent(record.end)};
  // A part may end before the trace does, and the last value must hold as long as it did.
  if (!subtrace.is_whole())
    info.end = std::min(info.end.value_or(trace.manifest().extent.end), subtrace.window.end);
  return info;
}

TraceFacts trace_facts(const Trace& trace, const Subtrace& subtrace) {
  const Manifest& manifest = trace.manifest();
  TraceFacts facts{.collectives_inferred = manifest.collectives_inferred};
  const Interval focus = overlap_of(manifest.focus, subtrace.window);
  if (focus.length() > 0 && focus != manifest.span) facts.focus = focus;
  for (const Warning& warning : manifest.warnings) {
    // The import counts those again.
    if (warning.kind != "backward_message")
      facts.warnings.push_back({warning.kind, warning.count, warning.message});
  }
  return facts;
}

}  // namespace rankscope
