#include "server/formats/rocprof/rocpd_tables.h"

#include "common/ascii.h"
#include "common/error.h"

namespace rankscope::rocprof {
namespace {

constexpr int kNewestSchema = 4;

void require_known_schema(TraceDatabase& database, const Run& run) {
  database.for_each(run.table("metadata"), {"tag", "value"}, [&](const Row& row) {
    std::string_view version = row.text(1);
    const int major = number_from<int>(take_digits(version)).value_or(0);
    if (row.text(0) != "schema_version" || major <= kNewestSchema) return;
    fail(
        ErrorCode::unsupported,
        "{} has version {} of the rocpd schema, and rankscope reads up to version {}; convert it with 'rocpd "
        "convert -f pftrace'",
        database.name(), major, kNewestSchema);
  });
}

}  // namespace

RunTables::RunTables(TraceDatabase& database, const Run& run, const HostStarts& host_starts)
    : run_(run),
      refers_(database.has(run.table("timestamp"))),
      strings_(database, run.table("string"), {"string"}),
      symbols_(database, run.table("info_kernel_symbol"), {"display_name", "kernel_name"}),
      timestamps_(database, run.table("timestamp"), "id", {"value"}),
      events_(database, run.table("event"), "id", {"stack_id", "extdata"}),
      arguments_(database, run.table("arg"), "event_id", {"name", "value"}),
      counts_(database, run.table("pmc_event"), "event_id", {"pmc_id", "value"}) {
  require_known_schema(database, run);
  processes_ = processes_of(database, run);
  for (const auto& [id, facts] : processes_) {
    if (const auto found = host_starts.find(facts.host); found != host_starts.end())
      origins_[id] = found->second;
  }
  database.for_each(run.table("info_thread"), {"id", "tid"},
                    [&](const Row& row) { tids_[row.integer_or_zero(0)] = row.integer_or_zero(1); });
  database.for_each(run.table("info_agent"), {"id", "type", "type_index"}, [&](const Row& row) {
    if (row.text(1) == "GPU") gpus_[row.integer_or_zero(0)] = row.integer_or_zero(2);
  });
  database.for_each(
      run.table("track"), {"id", "pid", "tid", "agent_id", "stream_id", "name_id"}, [&](const Row& row) {
        tracks_[row.integer_or_zero(0)] = {row.integer_or_zero(1), row.integer(2), row.integer(3),
                                           row.integer_or_zero(4), row.integer(5)};
      });
  database.for_each(run.table("info_pmc"), {"id", "name", "units", "agent_id", "value_type"},
                    [&](const Row& row) {
                      metrics_[row.integer_or_zero(0)] = {std::string(row.text(1)), std::string(row.text(2)),
                                                          row.integer(3), row.text(4) == "ACCUM"};
                    });
}

std::optional<std::int64_t> RunTables::gpu_of(std::optional<std::int64_t> agent_id) const {
  const auto found = agent_id ? gpus_.find(*agent_id) : gpus_.end();
  return found == gpus_.end() ? std::nullopt : std::optional(found->second);
}

Columns RunTables::slot_columns(std::string_view line, std::string_view agent_column, std::string_view name,
                                const Columns& attributes) const {
  Columns columns{column("start", "start_id"),
                  column("end", "end_id"),
                  "event_id",
                  column("pid", "track_id"),
                  line,
                  agent_column,
                  name};
  columns.insert(columns.end(), attributes.begin(), attributes.end());
  return columns;
}

std::optional<Time> RunTables::time_in(const Row& row, int column, std::int64_t process) {
  const Row* timestamp = refers_ ? timestamps_.first(row.integer(column)) : &row;
  const auto time = timestamp != nullptr ? boot_time(timestamp->integer(refers_ ? 0 : column)) : std::nullopt;
  return time ? std::optional(*time - origins_[process]) : std::nullopt;
}

RunTables::Place RunTables::read_place(const Row& row, RowEvent& event) {
  const std::int64_t id = row.integer_or_zero(pid_or_track);
  const auto line = row.integer(tid_or_stream);
  const Place place = refers_ ? tracks_[id] : Place{id, line, row.integer(agent), line.value_or(0)};
  event.process = place.process;
  event.begin = time_in(row, start, place.process);
  event.end = time_in(row, end, place.process);
  return place;
}

void RunTables::read_event(std::optional<std::int64_t> id, RowEvent& event, AttributeList& attributes) {
  for (const Row* argument = arguments_.first(id); argument != nullptr; argument = arguments_.next())
    attributes.add(argument->text(0), argument->text(1));
  const Row* row = events_.first(id);
  if (row == nullptr) return;
  event.correlation = row->integer_or_zero(0);
  message_ = member_of(row->text(1), "message");  // Only ROCTx's events have one.
  if (!message_.empty()) event.name = message_;
}

std::optional<std::int64_t> RunTables::read_work(const Row& row, const Columns& columns, RowEvent& event,
                                                 AttributeList& attributes) {
  const Place place = read_place(row, event);
  event.use = RowEvent::Use::gpu_work;
  event.line = place.stream;
  attributes.add_columns(columns, row, first_attribute);
  // A hardware counter has a row for each unit of the GPU that counted.
  std::map<std::string_view, double> sums;
  for (const Row* count = counts_.first(row.integer(event_id)); count != nullptr; count = counts_.next())
    sums[metrics_[count->integer_or_zero(0)].name] += count->real(1);
  for (const auto& [name, sum] : sums) attributes.add_real(name, sum);
  read_event(row.integer(event_id), event, attributes);
  return place.agent;
}

void RunTables::list_gpu_work(const TableVisitor& visit) {
  const Columns of_kernels = slot_columns("stream_id", "agent_id", "kernel_id",
                                          {"grid_size_x", "grid_size_y", "grid_size_z", "workgroup_size_x",
                                           "workgroup_size_y", "workgroup_size_z", "queue_id"});
  visit({run_.table("kernel_dispatch"), of_kernels,
         [&](const Row& row, RowEvent& event, AttributeList& attributes) {
           event.device = gpu_of(read_work(row, of_kernels, event, attributes)).value_or(0);
           event.name = symbols_.find(row.integer(name_id));
           event.kind = kind_of_kernel(event.name);
           return true;
         }});

  const Columns of_copies = slot_columns("stream_id", "dst_agent_id", "name_id", {"size"});
  Columns with_source = of_copies;
  with_source.emplace_back("src_agent_id");
  visit({run_.table("memory_copy"), with_source,
         [&](const Row& row, RowEvent& event, AttributeList& attributes) {
           read_work(row, of_copies, event, attributes);
           const auto source = gpu_of(row.integer(static_cast<int>(of_copies.size())));
           event.device = gpu_of(row.integer(agent)).value_or(source.value_or(0));
           event.name = strings_.find(row.integer(name_id));
           event.kind = SlotKind::copy;
           return true;
         }});
}

EventTable RunTables::regions() {
  return {run_.table("region"), slot_columns("tid", "agent_id", "name_id", {}),
          [this](const Row& row, RowEvent& event, AttributeList& attributes) {
            event.use = RowEvent::Use::call;
            event.line = tid_of(read_place(row, event).thread.value_or(0));
            read_event(row.integer(event_id), event, attributes);
            if (!event.name) event.name = strings_.find(row.integer(name_id));
            return true;
          }};
}

}  // namespace rankscope::rocprof
