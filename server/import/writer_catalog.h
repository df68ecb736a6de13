#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "server/base/text_list.h"
#include "server/import/collective_pairing.h"
#include "server/import/spill.h"
#include "server/import/warnings.h"
#include "server/model/call_tree.h"
#include "server/model/sink.h"
#include "server/store/layout.h"

namespace rankscope {

inline auto fields_of(ProcessInfo& info) {
  return std::tie(info.rank, info.key, info.name, info.host, info.recording);
}
inline auto fields_of(TrackInfo& info) {
  return std::tie(info.process, info.name, info.kind, info.order, info.thread, info.pid, info.tid,
                  info.device, info.recording, info.identity, info.lane);
}
inline auto fields_of(CounterInfo& info) {
  return std::tie(info.name, info.unit, info.scope, info.category, info.process, info.track, info.accumulated,
                  info.color, info.end);
}

inline auto fields_of(RecordingInfo& info) {
  return std::tie(info.file, info.rank, info.ranks_in_job, info.first_step, info.last_step,
                  info.several_ranks);
}

// The result of merging what is known of a function does not depend on who read what.

struct DefinedFunction {
  MeaningHints hints;
  std::optional<Meaning> meaning;  ///< By the rules and these hints, if it was asked for.

  void merge(const DefinedFunction& more);
};

/// What most sources do not say of a function.
struct FunctionDetails {
  std::optional<std::uint32_t> color;
  std::string source_file;
  std::uint32_t source_line = 0;

  void merge(const FunctionDetails& more);
  auto fields() { return std::tie(color, source_file, source_line); }
};

struct DefinedTrack {
  TrackInfo info;
  std::uint32_t part = 0;
  std::uint32_t first_lane = 0;  ///< The place in its part of the track that this is a lane of.
  std::uint32_t lane = 0;
  bool sampled = false;
  TrackLayout layout;

  auto fields() { return std::tie(info, part, first_lane, lane, sampled, layout); }
};

struct DefinedCounter {
  CounterInfo info;
  std::uint32_t part = 0;
  std::uint64_t offset = 0;  ///< As `TraceSink::move_to` gave it.
  bool has_values = false;

  auto fields() { return std::tie(info, part, offset, has_values); }
};

struct PartReport {
  std::uint32_t part = 0;
  std::optional<Time> base;
  Time earliest = 0;
  std::optional<Interval> focus;
  WarningLog warnings;
  std::optional<RecordingInfo> recording;
  bool infers_collectives = false;
  std::uint32_t source = 0;   ///< Where several formats are combined.
  bool is_main_share = true;  ///< Of the others only the warnings count.

  auto fields() {
    return std::tie(part, base, earliest, focus, warnings, recording, infers_collectives, source,
                    is_main_share);
  }
};

/// One reading thread. Its blocks and markers keep its own numbers for contexts and attributes.
struct ReadingThread {
  /// In the spill, one for each merger: each gives the next one's numbers, and the last its catalog's.
  std::vector<Extent> context_tables;
  Extent attribute_chunks;

  auto fields() { return std::tie(context_tables, attribute_chunks); }
};

/// All that one reading thread has defined, or several once they are merged. Places in these lists are its
/// own numbers.
struct WriterCatalog {
  TextList function_names;
  std::vector<DefinedFunction> functions;
  std::map<FunctionId, FunctionDetails> function_details;
  std::vector<ContextRecord> contexts;  ///< A parent comes before its children.
  TextList texts;
  std::vector<ProcessInfo> processes;
  std::vector<std::uint32_t> process_parts;  ///< The part that named each; kNone for a shared one.
  std::vector<DefinedTrack> tracks;
  std::vector<DefinedCounter> counters;
  std::vector<RecordSource> sources;
  std::vector<RecordId> record_ids;
  std::vector<PartReport> parts;
  std::vector<ReadingThread> threads;  ///< The `writer` of a layout or marker is a place here.
  SpillSummary spill;

  auto fields() {
    return std::tie(function_names, functions, function_details, contexts, texts, processes, process_parts,
                    tracks, counters, sources, record_ids, parts, threads, spill);
  }
};

/// From one writer's numbers to those of the catalog that it is merged into.
struct Translation {
  std::vector<FunctionId> functions;
  std::vector<StringId> texts;
  std::vector<ProcessId> processes;
  std::vector<TrackId> tracks;  ///< kNone for a track that was left out.
  std::vector<ProcessId> track_processes;
  std::vector<std::uint32_t> counters;
  std::uint32_t first_thread = 0;

  static std::uint32_t look_up(const std::vector<std::uint32_t>& table, std::uint32_t own) {
    return own < table.size() ? table[own] : kNone;
  }
  /// Translates both; an event with a track but no process gets the track's.
  void place(ProcessId& process, TrackId& track) const {
    process = process != kNone ? look_up(processes, process) : look_up(track_processes, track);
    track = look_up(tracks, track);
  }
  auto fields() {
    return std::tie(functions, texts, processes, tracks, track_processes, counters, first_thread);
  }
};

struct PartPlan {
  Time shift = 0;  ///< From its clock to the trace's.
  StepRange steps;
  Interval recorded = Interval::everything();  ///< When it is active, if it says so.
  std::uint32_t rank = kNone;                  ///< That its file claims.
  std::uint32_t run = 0;                       ///< Nothing is paired across runs.
  bool is_left_out = false;
};

/// What every rank needs to turn spilled events into tables.
struct SpillPlan {
  std::vector<Translation> writers;
  std::vector<PartPlan> parts;                   ///< Empty until all catalogs are merged.
  std::vector<std::vector<Extent>> directories;  ///< By writer.
  std::vector<std::uint64_t> shard_bytes;

  void add_spill(const SpillSummary& spill);
  auto fields() { return std::tie(writers, parts, directories, shard_bytes); }
};

/// Moves a time to the trace's clock. One that would leave the valid range stops at its edge.
inline Time shifted(Time time, Time shift) {
  return static_cast<Time>(std::clamp<__int128>(__int128{time} + shift, 1 - kTimeLimit, kTimeLimit - 1));
}

}  // namespace rankscope
