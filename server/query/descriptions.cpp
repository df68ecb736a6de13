// What a trace has: its facts, contexts and tracks.
#include <array>
#include <unordered_set>

#include "common/error.h"
#include "common/mirrors.h"
#include "common/text.h"
#include "proto/rankscope.pb.h"
#include "server/model/warning_kinds.h"
#include "server/query/answers.h"
#include "server/query/function_color.h"
#include "server/query/scan.h"
#include "server/query/selection.h"

namespace rankscope {
namespace {

constexpr std::size_t kContextBatchBytes = std::size_t{1} << 20;
constexpr std::array<std::string_view, 4> kTrackKindNames = {"main", "thread", "gpu", "other"};

static_assert(mirrors<Category, pb::Category>(pb::Category_ARRAYSIZE,
                                              {{Category::compute, pb::COMPUTE},
                                               {Category::communication, pb::COMMUNICATION},
                                               {Category::synchronisation, pb::SYNCHRONISATION},
                                               {Category::io, pb::IO},
                                               {Category::gpu, pb::GPU}}) &&
              kCategoryCount == pb::Category_ARRAYSIZE);

static_assert(mirrors<Severity, pb::Warning::Severity>(pb::Warning::Severity_ARRAYSIZE,
                                                       {{Severity::repair, pb::Warning::REPAIR},
                                                        {Severity::note, pb::Warning::NOTE},
                                                        {Severity::loss, pb::Warning::LOSS},
                                                        {Severity::unpaired, pb::Warning::UNPAIRED}}));

void describe_function(const Trace& trace, FunctionId id, pb::Function& function) {
  const FunctionRecord& record = trace.functions()[id];
  function.set_id(id);
  function.set_name(to_utf8(trace.text(record.name)));
  function.set_category(static_cast<pb::Category>(trace.category(id)));
  function.set_color(function_color(function.name(), trace.category(id)));
  if (record.file_color != kNone) function.set_file_color(record.file_color);
  function.set_source_file(to_utf8(trace.text(record.source_file)));
  function.set_source_line(record.source_line);
}

std::vector<ContextId> with_ancestors(const CallTree& tree, const pb::ContextsRequest& request) {
  std::unordered_set<ContextId> seen{kIdle};
  for (ContextId context : request.ids()) {
    if (context >= tree.size()) fail(ErrorCode::bad_request, "the trace has no context {}", context);
    while (seen.insert(context).second) context = tree.parent(context);
  }
  std::vector<ContextId> contexts(seen.begin(), seen.end());
  std::ranges::sort(contexts);
  return contexts;
}

ProcessRecord process_of(const Trace& trace, TrackId track) {
  const ProcessRecord* process = trace.find_process(trace.track(track).process);
  return process != nullptr ? *process : ProcessRecord{kNone, kNone, kNone, 0, 0, 0};
}

class TrackScan final : public Scan {
 public:
  TrackScan(const ServedTrace& served, const pb::TracksRequest& filter)
      : trace_(*served.trace),
        is_provisional_(served.is_provisional()),
        grouping_(filter.grouping()),
        tracks_(served.selections->tracks(filter.selection())) {}

  const TableSpec& table() const override {
    return grouping_ == pb::TracksRequest::TRACK ? tables::kTracks : tables::kTrackGroups;
  }
  bool next(RowWriter& row) override {
    if (place_ == tracks_.size()) return false;
    grouping_ == pb::TracksRequest::TRACK ? write_track(row) : write_group(row);
    return true;
  }

 private:
  void write_track(RowWriter& row) {
    const TrackId id = tracks_[place_++];
    const TrackRecord& track = trace_.track(id);
    const TrackLayout& layout = trace_.layout(id);
    const ProcessRecord process = process_of(trace_, id);
    row.cells(id, trace_.text(track.name), text_or_null(trace_.text(process.host)), id_or_null(process.id),
              number_or_null(track.thread), number_or_null(track.pid), number_or_null(track.tid),
              id_or_null(process.is_rank != 0 ? process.id : kNone), text_or_null(trace_.text(process.name)),
              kTrackKindNames[static_cast<std::size_t>(track.kind())], track.lane, layout.steps, layout.begin,
              layout.end, is_provisional_ ? 0 : layout.active, is_provisional_ ? 0 : layout.waiting,
              id_or_null(track.device));
  }

  void write_group(RowWriter& row) {
    const bool by_host = grouping_ == pb::TracksRequest::HOST;
    const auto group_at = [&](std::size_t place) {
      return by_host ? process_of(trace_, tracks_[place]).host : trace_.track(tracks_[place]).process;
    };
    const std::size_t first = place_;
    const std::uint32_t group = group_at(first);
    while (place_ < tracks_.size() && group_at(place_) == group) ++place_;
    const ProcessRecord process = process_of(trace_, tracks_[first]);
    row.cells(first, place_ - first, text_or_null(trace_.text(process.host)),
              id_or_null(by_host ? kNone : process.id),
              text_or_null(trace_.text(by_host ? kNone : process.name)));
  }

  const Trace& trace_;
  bool is_provisional_;
  pb::TracksRequest::Grouping grouping_;
  std::vector<TrackId> tracks_;
  std::size_t place_ = 0;
};

}  // namespace

void answer(Query& query, const pb::InfoRequest& /*request*/) {
  const Trace& trace = query.trace();
  const Manifest& manifest = trace.manifest();
  const bool is_preview = query.served().preview_rank != nullptr;
  // Those of a preview would tell only of where it was cut.
  const EventCounts counts = is_preview ? EventCounts() : manifest.counts;
  const std::span<const Warning> warnings(manifest.warnings.data(),
                                          is_preview ? 0 : manifest.warnings.size());
  pb::Reply reply;
  pb::Info& info = *reply.mutable_info();
  info.set_format(to_utf8(manifest.format));
  info.set_name(to_utf8(manifest.name));
  for (const std::string& path : manifest.paths) info.add_sources(to_utf8(path));
  info.set_tracks(trace.track_count());
  info.set_processes(manifest.processes);
  info.set_hosts(manifest.hosts);
  info.set_functions(static_cast<std::uint32_t>(trace.functions().size()));
  info.set_contexts(trace.tree().size());
  info.set_max_depth(trace.tree().max_height());
  info.set_steps(counts.steps);
  if (!manifest.sampled) info.set_slots(counts.slots);
  info.set_messages(counts.messages);
  info.set_message_bytes(counts.message_bytes);
  info.set_backward_messages(counts.backward_messages);
  info.set_flows(counts.flows);
  info.set_collectives(counts.collectives);
  info.set_counters(static_cast<std::uint32_t>(trace.counters().size()));
  info.set_markers(counts.markers);
  info.set_begin_ns(manifest.span.begin);
  info.set_end_ns(manifest.span.end);
  info.set_focus_begin_ns(manifest.focus.begin);
  info.set_focus_end_ns(manifest.focus.end);
  for (const Warning& warning : warnings) {
    pb::Warning& added = *info.add_warnings();
    added.set_kind(to_utf8(warning.kind));
    added.set_severity(static_cast<pb::Warning::Severity>(WarningKind::stored(warning.kind).severity()));
    added.set_count(warning.count);
    added.set_message(to_utf8(warning.message));
  }
  info.set_provisional(query.served().is_provisional());
  info.set_preview(is_preview);
  info.set_origin_ns(manifest.origin);
  info.set_has_baseline(query.has_baseline());
  info.set_server_ranks(query.executor().ranks());
  info.set_clocks_aligned(manifest.clocks_aligned);
  info.set_store(to_utf8(query.named_store()));
  for (const std::string& word : query.reading_options()) info.add_reading_options(to_utf8(word));
  query.reply(reply);
}

void answer(Query& query, const pb::ContextsRequest& request) {
  const Trace& trace = query.trace();
  const CallTree& tree = trace.tree();
  const std::vector<ContextId> wanted =
      request.all() ? all_below(tree.size()) : with_ancestors(tree, request);
  std::vector<bool> described(trace.functions().size());
  pb::Reply reply;
  pb::Contexts& batch = *reply.mutable_contexts();
  std::size_t bytes = 0;
  for (const ContextId context : std::span(wanted).subspan(1)) {
    if (bytes >= kContextBatchBytes) {
      query.reply(reply);
      batch.Clear();
      bytes = 0;
    }
    const FunctionId function = tree.function(context);
    batch.add_ids(context);
    batch.add_parents(tree.parent(context));
    batch.add_function_ids(function);
    batch.add_categories(static_cast<pb::Category>(tree.category(context)));
    bytes += 3 * sizeof context + 1;
    if (described[function]) continue;
    described[function] = true;
    pb::Function& added = *batch.add_functions();
    describe_function(trace, function, added);
    bytes += added.ByteSizeLong();
  }
  query.reply(reply);
}

std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& /*executor*/,
                           const pb::TracksRequest& filter) {
  return std::make_unique<TrackScan>(served, filter);
}

void answer(Query& query, const pb::TracksRequest& request) { answer_with_listing(query, request); }

}  // namespace rankscope
