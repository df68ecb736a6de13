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

/// Events name their processes by pid.
class RpdTables {
 public:
  explicit RpdTables(TraceDatabase& database) : database_(database) {}

  EventTable operations() {
    return {"rocpd_op",
            {"id", "start", "end", "gpuId", "queueId", "opType_id", "description_id"},
            [this](const Row& row, RowEvent& event, AttributeList& /*attributes*/) {
              decode_operation(row, event);
              return true;
            }};
  }
  EventTable calls() {
    return {"rocpd_api",
            {"id", "start", "end", "pid", "tid", "apiName_id", "args_id"},
            [this](const Row& row, RowEvent& event, AttributeList& attributes) {
              decode_call(row, event, attributes);
              return true;
            }};
  }

 private:
  /// Operations have no pid, but each process takes all its row ids from a range of its own.
  std::int64_t pid_of_operation(std::int64_t id) {
    const auto [found, is_new] = pids_of_ranges_.try_emplace(id >> 32);
    if (is_new) {
      database::Rows calls(database_, "rocpd_api", {"pid"});
      calls.seek(id & ~std::int64_t{UINT32_MAX});
      const Row* call = calls.next();
      if (call != nullptr && calls.id() >> 32 == id >> 32) found->second = call->integer_or_zero(0);
    }
    return found->second;
  }

  void decode_operation(const Row& row, RowEvent& event) {
    enum : std::uint8_t { id, start, end, gpu, queue, type_id, description_id };
    event = {.kind = kind_of_operation(strings_.find(row.integer(type_id)).value_or("")),
             .begin = boot_time(row.integer(start)),
             .end = boot_time(row.integer(end)),
             .process = pid_of_operation(row.integer_or_zero(id)),
             .device = row.integer_or_zero(gpu),
             .line = row.integer_or_zero(queue),
             .name = strings_.find(row.integer(description_id))};
    if (event.name == "") event.name = strings_.find(row.integer(type_id));
    if (event.kind == SlotKind::kernel) event.kind = kind_of_kernel(event.name);
    if (event.kind == SlotKind::gpu_wait) return;
    event.use = RowEvent::Use::gpu_work;
    if (const Row* call = calls_of_operations_.first(row.integer(id)))
      event.correlation = call->integer_or_zero(0);
  }

  void decode_call(const Row& row, RowEvent& event, AttributeList& attributes) {
    enum : std::uint8_t { id, start, end, pid, tid, name_id, arguments_id };
    event = {.use = RowEvent::Use::call,
             .begin = boot_time(row.integer(start)),
             .end = boot_time(row.integer(end)),
             .process = row.integer_or_zero(pid),
             .line = row.integer_or_zero(tid),
             .correlation = row.integer_or_zero(id),
             .name = strings_.find(row.integer(name_id))};
    const std::optional<std::string_view> text = arguments_.find(row.integer(arguments_id));
    if (event.name == "UserMarker") {  // A range or mark of ROCTx or NVTX.
      event.name = text;
      if (event.begin == event.end) {
        event.use = RowEvent::Use::marker;
        return;
      }
    } else if (text && !text->empty()) {
      attributes.add("args", *text);
    }
    if (const Row* launch = launches_.first(row.integer(id)))
      attributes.add_columns(launch_columns_, *launch, 0);
    if (const Row* copy = copies_.first(row.integer(id))) attributes.add_columns(copy_columns_, *copy, 0);
    if (event.name && is_tracers_own(*event.name)) event.kind = SlotKind::bookkeeping;
  }

  TraceDatabase& database_;
  const Columns launch_columns_{"gridX", "gridY", "gridZ", "workgroupX", "workgroupY", "workgroupZ"};
  const Columns copy_columns_{"size", "kind"};
  Strings strings_{database_, "rocpd_string", {"string"}};
  Strings arguments_{
      database_, database_.has("rocpd_ustring") ? "rocpd_ustring" : "rocpd_string", {"string"}};
  RowsByKey calls_of_operations_{database_, "rocpd_api_ops", "op_id", {"api_id"}};
  RowsByKey launches_{database_, "rocpd_kernelapi", "api_ptr_id", launch_columns_};
  RowsByKey copies_{database_, "rocpd_copyapi", "api_ptr_id", copy_columns_};
  std::map<std::int64_t, std::int64_t> pids_of_ranges_;
};

void read_monitors(TraceDatabase& database, Timeline& timeline, TraceSink& sink) {
  enum : std::uint8_t { start, end, device_type, device, name, text };
  std::map<std::pair<std::string, std::string>, CounterRef> counters;
  const Columns columns{"start", "end", "deviceType", "deviceId", "monitorType", "value"};
  database.for_each("rocpd_monitor", columns, [&](const Row& row) {
    const auto time = timeline.interval(boot_time(row.integer(start)), row.integer(end));
    if (!time) return;
    const auto value = parse_finite(row.text(text));
    if (!value) return sink.warn("bad_value", "a counter's value is no number and was skipped");
    const std::string scope = fmt::format(
        "{} {}", row.text(device_type) == "gpu" ? "GPU" : row.text(device_type), row.text(device));
    const auto [found, is_new] = counters.try_emplace({scope, std::string(row.text(name))});
    if (is_new) {
      found->second = sink.add_counter({.name = found->first.second,
                                        .unit = row.text(name).ends_with("clk") ? "MHz" : "",
                                        .scope = scope});
    }
    std::optional<Time>& last = sink.info(found->second).end;
    last = std::max({last.value_or(time->begin), time->begin, time->end});
    sink.set_counter(found->second, time->begin, *value);
    timeline.note_time(time->begin);
  });
}

}  // namespace

bool is_rpd(const TraceDatabase& database) { return database.has("rocpd_api") && database.has("rocpd_op"); }

void list_rpd_tables(TraceDatabase& database, const TableVisitor& visit) {
  RpdTables tables(database);
  visit(tables.operations());
  visit(tables.calls());
}

void read_rpd(TraceDatabase& database, Timeline& timeline, TraceSink& sink) {
  const auto add = [&](const RowEvent& event) {
    Process& process = timeline.process(event.process);
    process.pid = event.process;
    timeline.add(process, event);
  };
  RpdTables tables(database);
  timeline.for_each(tables.operations(), add);
  timeline.end_gpu_work();
  timeline.for_each(tables.calls(), add);
  read_monitors(database, timeline, sink);
}

}  // namespace rankscope::rocprof
