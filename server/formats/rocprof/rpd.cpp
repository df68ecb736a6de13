#include "server/formats/rocprof/rpd.h"

#include <fmt/core.h>

#include "common/ascii.h"
#include "server/formats/input/numbers.h"

namespace rankscope::rocprof {
namespace {

SlotKind kind_of_operation(std::string_view type) {
  if (type == "KernelExecution") return SlotKind::kernel;
  const std::string lower = lower_case(type);
  const auto says = [&](std::string_view word) { return contains(lower, word); };
  if (says("copy") || says("fill") || says("memcpy") || says("memset")) return SlotKind::copy;
  return says("barrier") || says("marker") || says("wait") ? SlotKind::gpu_wait : SlotKind::kernel;
}

bool is_tracers_own(std::string_view call) {
  return call.ends_with("Table::writeRows") || call == "hcc_activity_callback";
}

class RpdReader {
 public:
  RpdReader(TraceDatabase& database, Timeline& timeline, TraceSink& sink)
      : database_(database),
        timeline_(timeline),
        sink_(sink),
        strings_(database, "rocpd_string", {"string"}) {}

  void read_all() {
    read_operations();
    timeline_.end_gpu_work();
    read_calls();
    read_monitors();
  }

 private:
  Process& process_with(std::int64_t pid) {
    Process& process = timeline_.process(pid);
    process.pid = pid;
    return process;
  }

  /// Operations have no pid, but each process takes all its row ids from a range of its own.
  Process& process_of_operation(std::int64_t id) {
    const auto [found, is_new] = processes_of_ranges_.try_emplace(id >> 32);
    if (is_new) {
      database::Rows calls(database_, "rocpd_api", {"pid"});
      calls.seek(id & ~std::int64_t{UINT32_MAX});
      const Row* call = calls.next();
      found->second =
          &process_with(call != nullptr && calls.id() >> 32 == id >> 32 ? call->integer(0).value_or(0) : 0);
    }
    return *found->second;
  }

  void read_operations() {
    enum : std::uint8_t { id, start, end, gpu, queue, type_id, description_id };
    RowsByKey launches(database_, "rocpd_api_ops", "op_id", {"api_id"});
    const Columns columns{"id", "start", "end", "gpuId", "queueId", "opType_id", "description_id"};
    database_.for_each("rocpd_op", columns, [&](const Row& row) {
      const auto time = timeline_.interval(boot_time(row.integer(start)), boot_time(row.integer(end)));
      if (!time) return;
      SlotKind kind = kind_of_operation(strings_.find(row.integer(type_id)).value_or(""));
      std::optional<std::string_view> name = strings_.find(row.integer(description_id));
      if (name && name->empty()) name = strings_.find(row.integer(type_id));
      if (kind == SlotKind::kernel) kind = kind_of_kernel(name);
      const Function function = timeline_.function(name, kind);
      Process& process = process_of_operation(row.integer(id).value_or(0));
      const TrackRef track =
          timeline_.stream(process, row.integer(gpu).value_or(0), row.integer(queue).value_or(0));
      if (kind == SlotKind::gpu_wait) return timeline_.add_slot(track, *time, function);
      const Row* launch = launches.first(row.integer(id));
      timeline_.add_gpu_work(process, track, *time, function,
                             launch != nullptr ? launch->integer(0).value_or(0) : 0);
    });
  }

  void read_calls() {
    enum : std::uint8_t { id, start, end, pid, tid, name_id, arguments_id };
    Strings arguments(database_, database_.has("rocpd_ustring") ? "rocpd_ustring" : "rocpd_string",
                      {"string"});
    const Columns launch_columns{"gridX", "gridY", "gridZ", "workgroupX", "workgroupY", "workgroupZ"};
    const Columns copy_columns{"size", "kind"};
    RowsByKey launches(database_, "rocpd_kernelapi", "api_ptr_id", launch_columns);
    RowsByKey copies(database_, "rocpd_copyapi", "api_ptr_id", copy_columns);
    const Columns columns{"id", "start", "end", "pid", "tid", "apiName_id", "args_id"};
    database_.for_each("rocpd_api", columns, [&](const Row& row) {
      const auto time = timeline_.interval(boot_time(row.integer(start)), boot_time(row.integer(end)));
      if (!time) return;
      Process& process = process_with(row.integer(pid).value_or(0));
      const TrackRef track = timeline_.thread(process, row.integer(tid).value_or(0));
      database::AttributeList& attributes = timeline_.attributes(track);
      std::optional<std::string_view> name = strings_.find(row.integer(name_id));
      const std::optional<std::string_view> text = arguments.find(row.integer(arguments_id));
      if (name == "UserMarker") {  // A range or mark of ROCTx or NVTX.
        if (time->length() == 0) return timeline_.add_marker({time->begin, track}, text.value_or(""));
        name = text;
      } else if (text && !text->empty()) {
        attributes.add("args", *text);
      }
      if (const Row* launch = launches.first(row.integer(id)))
        attributes.add_columns(launch_columns, *launch, 0);
      if (const Row* copy = copies.first(row.integer(id))) attributes.add_columns(copy_columns, *copy, 0);
      const SlotKind kind = name && is_tracers_own(*name) ? SlotKind::bookkeeping : SlotKind::call;
      timeline_.add_call(process, track, *time, timeline_.function(name, kind), row.integer(id).value_or(0));
    });
  }

  void read_monitors() {
    enum : std::uint8_t { start, end, device_type, device, name, text };
    std::map<std::pair<std::string, std::string>, CounterRef> counters;
    const Columns columns{"start", "end", "deviceType", "deviceId", "monitorType", "value"};
    database_.for_each("rocpd_monitor", columns, [&](const Row& row) {
      const auto time = timeline_.interval(boot_time(row.integer(start)), row.integer(end));
      if (!time) return;
      const auto value = parse_finite(row.text(text));
      if (!value) return sink_.warn("bad_value", "a counter's value is no number and was skipped");
      const std::string scope = fmt::format(
          "{} {}", row.text(device_type) == "gpu" ? "GPU" : row.text(device_type), row.text(device));
      const auto [found, is_new] = counters.try_emplace({scope, std::string(row.text(name))});
      if (is_new) {
        found->second = sink_.add_counter({.name = found->first.second,
                                           .unit = row.text(name).ends_with("clk") ? "MHz" : "",
                                           .scope = scope});
      }
      std::optional<Time>& last = sink_.info(found->second).end;
      last = std::max({last.value_or(time->begin), time->begin, time->end});
      sink_.set_counter(found->second, time->begin, *value);
      timeline_.note_time(time->begin);
    });
  }

  TraceDatabase& database_;
  Timeline& timeline_;
  TraceSink& sink_;
  Strings strings_;
  std::map<std::int64_t, Process*> processes_of_ranges_;
};

}  // namespace

bool is_rpd(const TraceDatabase& database) { return database.has("rocpd_api") && database.has("rocpd_op"); }

void read_rpd(TraceDatabase& database, Timeline& timeline, TraceSink& sink) {
  RpdReader(database, timeline, sink).read_all();
}

}  // namespace rankscope::rocprof
