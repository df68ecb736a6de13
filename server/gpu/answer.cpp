#include "server/gpu/answer.h"

#include "common/ascii.h"
#include "proto/analysis.pb.h"
#include "server/analysis/iteration_marks.h"
#include "server/gpu/device_times.h"
#include "server/launched/attribute_values.h"
#include "server/query/table_writer.h"
#include "server/store/attributes.h"
#include "server/store/track_slots.h"

namespace rankscope {
namespace {

/// Each profiler has its own key. XLA's value is a list, such as "kind:HtoD size:4096 dest:0".
std::optional<std::uint64_t> copied_bytes(const std::string& attributes) {
  for (const std::string_view key : {"bytes", "size", "copy_bytes"}) {
    if (const auto value = attribute_value(attributes, key))
      return number_from<std::uint64_t>(value->ends_with(".0") ? value->substr(0, value->size() - 2)
                                                               : *value);
  }
  const std::string details = attribute_value(attributes, "memcpy_details").value_or("");
  constexpr std::string_view kSize = "size:";
  if (!contains(details, kSize)) return std::nullopt;
  std::string_view rest = std::string_view(details).substr(details.find(kSize) + kSize.size());
  return number_from<std::uint64_t>(take_digits(rest));
}

/// Of the copies whose attributes give their size.
std::optional<double> copy_rate(const Trace& trace, AttributeReader& attributes,
                                std::span<const TimedCopy> copies) {
  double bytes = 0;
  Time time = 0;
  for (const TimedCopy& copy : copies) {
    SlotCursor slots(trace, copy.track, {copy.begin, copy.begin + 1});
    while (const Slot* slot = slots.next()) {
      if (slot->time != Interval{copy.begin, copy.begin + copy.length}) continue;
      const auto size = copied_bytes(slots.attributes(*slot, attributes));
      if (!size) continue;
      bytes += static_cast<double>(*size);
      time += copy.length;
    }
  }
  return only_if(time > 0, 1e9 * share_of(bytes, time));
}

/// One window's answer. Each row begins with the iteration, if there is one.
struct Measured {
  std::optional<IterationWindow> iteration;
  std::map<TrackId, DeviceTimes> devices;

  void begin_row(TableWriter& table, const Trace& trace, TrackId stream) const {
    if (iteration) table.cells(iteration->number, iteration->name);
    table.cells(id_or_null(trace.track(stream).process), trace.track(stream).device);
  }

  void write_devices(TableWriter& table, const Trace& trace, AttributeReader& attributes) const {
    for (const auto& [stream, times] : devices) {
      const Time span = times.span.length();
      begin_row(table, trace, stream);
      table.row(span, times.compute, times.exposed_communication, times.exposed_copy,
                span - times.compute - times.exposed_communication - times.exposed_copy, times.communication,
                times.launches,
                only_if(times.launches > 0,
                        static_cast<Time>(times.launch_delay / std::max<std::uint64_t>(times.launches, 1))),
                only_if(times.launches > 0, share_of(times.launch_delay, span)),
                copy_rate(trace, attributes, times.longest_copies), stream, times.span.begin, times.span.end);
    }
  }

  void write_idle(TableWriter& table, const Trace& trace, std::uint64_t limit) const {
    constexpr std::array<std::string_view, 4> kCauses = {"host", "dependency", "latency", "unknown"};
    for (const auto& [stream, times] : devices) {
      std::vector<std::pair<std::pair<IdleCause, FunctionId>, IdleTime>> rows(times.idle.begin(),
                                                                              times.idle.end());
      std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.time; });
      const bool is_cut = rows.size() > limit;
      for (; rows.size() > std::max<std::uint64_t>(limit, 1); rows.pop_back())
        rows[rows.size() - 2].second.add(rows.back().second);
      for (const auto& row : rows) {
        const auto& [cause, idle] = row;
        const bool is_rest = is_cut && &row == &rows.back();
        begin_row(table, trace, stream);
        table.row(is_rest ? "other" : kCauses.at(static_cast<std::size_t>(cause.first)), idle.time,
                  function_or_null(trace, is_rest ? kNone : cause.second), stream, id_or_null(idle.host),
                  idle.longest.begin, idle.longest.end);
      }
    }
  }
};

}  // namespace

void answer(Query& query, const pb::GpuRequest& request) {
  const Trace& trace = query.trace();
  const std::vector<TrackId> tracks = executing_tracks(query, request.selection());
  std::vector<TrackId> streams = tracks;
  std::erase_if(streams, [&](TrackId track) { return trace.track(track).side() != Side::gpu; });
  streams = first_of_each_process(trace, streams);
  Question question = pose_question(query, request.window(), request.selection(), tracks);
  std::vector<Measured> windows;
  if (!request.by_iteration()) windows.push_back({std::nullopt, measure_devices(query, question, streams)});
  if (request.by_iteration() && !streams.empty()) {
    for (const IterationWindow& iteration : iteration_windows(query, tracks, question.window(), kAllRows)) {
      question.subject.time.window = iteration.time;
      windows.push_back({iteration, measure_devices(query, question, streams)});
    }
  }
  AttributeReader attributes(trace);
  TableWriter devices(query,
                      request.by_iteration() ? tables::gpu::kDevicesByIteration : tables::gpu::kDevices);
  for (const Measured& window : windows) window.write_devices(devices, trace, attributes);
  devices.finish();
  TableWriter idle(query, request.by_iteration() ? tables::gpu::kIdleByIteration : tables::gpu::kIdle);
  for (const Measured& window : windows) window.write_idle(idle, trace, limit_of(request));
  idle.finish();
}

}  // namespace rankscope
