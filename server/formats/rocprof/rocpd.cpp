#include "server/formats/rocprof/rocpd.h"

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

/// Schema 3 keeps an event's times and place in its row. Schema 4 refers to tables of timestamps and tracks.
class RunReader {
 public:
  RunReader(TraceDatabase& database, const Run& run, Timeline& timeline, TraceSink& sink)
      : database_(database),
        run_(run),
        timeline_(timeline),
        sink_(sink),
        refers_(database.has(run.table("timestamp"))),
        strings_(database, run.table("string"), {"string"}),
        timestamps_(database, run.table("timestamp"), "id", {"value"}),
        events_(database, run.table("event"), "id", {"stack_id", "extdata"}),
        arguments_(database, run.table("arg"), "event_id", {"name", "value"}),
        counts_(database, run.table("pmc_event"), "event_id", {"pmc_id", "value"}) {}

  void read_all(const HostStarts& host_starts) {
    read_definitions(host_starts);
    read_kernels();
    read_copies();
    for (auto& [id, owner] : owners_) owner.process->recorder.end_gpu_work();
    read_regions();
    read_samples();
    sink_.warn("skipped_table",
               fmt::format("allocations of memory are not shown (first in {})", database_.name()),
               database_.rough_row_count(run_.table("memory_allocate")));
  }

 private:
  /// What is selected from each table of slots.
  enum : std::uint8_t { start, end, event_id, pid_or_track, tid_or_stream, agent, name_id, first_attribute };

  /// By the row ids of their tables, which need not be the system's ids.
  struct Place {
    std::int64_t process = 0;
    std::optional<std::int64_t> thread;
    std::optional<std::int64_t> agent;
    std::int64_t stream = 0;
    std::optional<std::int64_t> name_id;
  };
  struct Owner {
    Process* process = nullptr;
    Time origin = 0;
  };
  struct Metric {
    std::string name;
    std::string unit;
    std::optional<std::int64_t> agent;
    bool is_accumulated = false;
  };

  void read_definitions(const HostStarts& host_starts) {
    for (const auto& [id, facts] : processes_of(database_, run_)) {
      Owner& owner = owner_of(id);
      owner.process->pid = facts.pid;
      owner.process->program = facts.program;
      owner.process->host = facts.host;
      owner.process->rank = facts.rank;
      owner.process->ranks_in_job = facts.ranks_in_job;
      if (const auto found = host_starts.find(facts.host); found != host_starts.end())
        owner.origin = found->second;
    }
    const auto id_of = [](const Row& row) { return row.integer(0).value_or(0); };
    database_.for_each(run_.table("info_thread"), {"id", "pid", "tid", "name"}, [&](const Row& row) {
      const std::int64_t tid = tids_[id_of(row)] = row.integer(2).value_or(0);
      owner_of(row.integer(1).value_or(0)).process->thread_names[tid] = row.text(3);
    });
    database_.for_each(run_.table("info_agent"), {"id", "type", "type_index"}, [&](const Row& row) {
      if (row.text(1) == "GPU") gpus_[id_of(row)] = row.integer(2).value_or(0);
    });
    database_.for_each(run_.table("track"), {"id", "pid", "tid", "agent_id", "stream_id", "name_id"},
                       [&](const Row& row) {
                         tracks_[id_of(row)] = {row.integer(1).value_or(0), row.integer(2), row.integer(3),
                                                row.integer(4).value_or(0), row.integer(5)};
                       });
    database_.for_each(run_.table("info_pmc"), {"id", "name", "units", "agent_id", "value_type"},
                       [&](const Row& row) {
                         metrics_[id_of(row)] = {std::string(row.text(1)), std::string(row.text(2)),
                                                 row.integer(3), row.text(4) == "ACCUM"};
                       });
  }

  Owner& owner_of(std::int64_t id) {
    const auto [found, is_new] = owners_.try_emplace(id);
    // The processes of all runs in the file are numbered as they appear.
    if (is_new) found->second.process = &timeline_.process(std::ssize(timeline_.processes()));
    return found->second;
  }

  TrackRef thread_of(Process& process, std::int64_t id) {
    return timeline_.thread(process, tids_.try_emplace(id, id).first->second);
  }

  std::optional<std::int64_t> gpu_of(std::optional<std::int64_t> agent_id) const {
    const auto found = agent_id ? gpus_.find(*agent_id) : gpus_.end();
    return found == gpus_.end() ? std::nullopt : std::optional(found->second);
  }

  Columns slot_columns(std::string_view line, std::string_view agent_column, std::string_view name,
                       const Columns& attributes) const {
    Columns columns{refers_ ? "start_id" : "start",
                    refers_ ? "end_id" : "end",
                    "event_id",
                    refers_ ? "track_id" : "pid",
                    line,
                    agent_column,
                    name};
    columns.insert(columns.end(), attributes.begin(), attributes.end());
    return columns;
  }

  Place place_of(const Row& row) {
    const std::int64_t id = row.integer(pid_or_track).value_or(0);
    if (refers_) return tracks_[id];
    const auto line = row.integer(tid_or_stream);
    return {id, line, row.integer(agent), line.value_or(0)};
  }

  std::optional<Time> time_in(const Row& row, int column, const Owner& owner) {
    const Row* timestamp = refers_ ? timestamps_.first(row.integer(column)) : &row;
    const auto time =
        timestamp != nullptr ? boot_time(timestamp->integer(refers_ ? 0 : column)) : std::nullopt;
    return time ? std::optional(*time - owner.origin) : std::nullopt;
  }

  std::optional<Interval> interval_in(const Row& row, const Owner& owner) {
    const auto begin = time_in(row, start, owner);
    return timeline_.interval(begin, time_in(row, end, owner));
  }

  /// Adds the event's arguments to `attributes`, and sets `message_`. Returns the id that a launch shares
  /// with its work.
  std::int64_t read_event(std::optional<std::int64_t> id, database::AttributeList& attributes) {
    for (const Row* argument = arguments_.first(id); argument != nullptr; argument = arguments_.next())
      attributes.add(argument->text(0), argument->text(1));
    const Row* event = events_.first(id);
    message_ = event != nullptr ? member_of(event->text(1), "message") : "";
    return event != nullptr ? event->integer(0).value_or(0) : 0;
  }

  /// A hardware counter has a row for each unit of the GPU that counted.
  void add_hardware_counts(std::optional<std::int64_t> id, database::AttributeList& attributes) {
    std::map<std::string_view, double> sums;
    for (const Row* count = counts_.first(id); count != nullptr; count = counts_.next())
      sums[metrics_[count->integer(0).value_or(0)].name] += count->real(1);
    for (const auto& [name, sum] : sums) attributes.add_real(name, sum);
  }

  void add_work(const Row& row, const Columns& columns, const Place& place, std::optional<std::int64_t> gpu,
                std::optional<std::string_view> name, SlotKind kind) {
    const Owner& owner = owner_of(place.process);
    const auto time = interval_in(row, owner);
    if (!time) return;
    const TrackRef track = timeline_.stream(*owner.process, gpu.value_or(0), place.stream);
    database::AttributeList& attributes = timeline_.attributes(track);
    attributes.add_columns(columns, row, first_attribute);
    add_hardware_counts(row.integer(event_id), attributes);
    const std::int64_t correlation = read_event(row.integer(event_id), attributes);
    timeline_.add_gpu_work(*owner.process, track, *time, timeline_.function(name, kind), correlation);
  }

  void read_kernels() {
    Strings symbols(database_, run_.table("info_kernel_symbol"), {"display_name", "kernel_name"});
    const Columns columns = slot_columns("stream_id", "agent_id", "kernel_id",
                                         {"grid_size_x", "grid_size_y", "grid_size_z", "workgroup_size_x",
                                          "workgroup_size_y", "workgroup_size_z", "queue_id"});
    database_.for_each(run_.table("kernel_dispatch"), columns, [&](const Row& row) {
      const Place place = place_of(row);
      const auto name = symbols.find(row.integer(name_id));
      add_work(row, columns, place, gpu_of(place.agent), name, kind_of_kernel(name));
    });
  }

  void read_copies() {
    const Columns columns = slot_columns("stream_id", "dst_agent_id", "name_id", {"size"});
    Columns with_source = columns;
    with_source.emplace_back("src_agent_id");
    database_.for_each(run_.table("memory_copy"), with_source, [&](const Row& row) {
      const auto target = gpu_of(row.integer(agent));
      add_work(row, columns, place_of(row),
               target ? target : gpu_of(row.integer(static_cast<int>(columns.size()))),
               strings_.find(row.integer(name_id)), SlotKind::copy);
    });
  }

  void read_regions() {
    database_.for_each(
        run_.table("region"), slot_columns("tid", "agent_id", "name_id", {}), [&](const Row& row) {
          const Place place = place_of(row);
          const Owner& owner = owner_of(place.process);
          const auto time = interval_in(row, owner);
          if (!time) return;
          const TrackRef track = thread_of(*owner.process, place.thread.value_or(0));
          const std::int64_t correlation = read_event(row.integer(event_id), timeline_.attributes(track));
          // Only ROCTx's ranges have a message, and it is the name that the program gave.
          const auto name =
              message_.empty() ? strings_.find(row.integer(name_id)) : std::string_view(message_);
          timeline_.add_call(*owner.process, track, *time, timeline_.function(name, SlotKind::call),
                             correlation);
        });
  }

  CounterRef counter_of(std::int64_t track, std::int64_t metric_id, Process& process) {
    const auto [found, is_new] = counters_.try_emplace({track, metric_id});
    if (!is_new) return found->second;
    const Metric& metric = metrics_[metric_id];
    const Place& place = tracks_[track];
    const auto gpu = gpu_of(metric.agent);
    return found->second = sink_.add_counter(
               {.name = metric.name.empty() ? fmt::format("metric {}", metric_id) : metric.name,
                .unit = metric.unit,
                .scope = gpu ? fmt::format("GPU {}", *gpu) : "",
                .process = timeline_.ref_of(process),
                .track = place.thread ? thread_of(process, *place.thread) : TrackRef::none,
                .accumulated = metric.is_accumulated});
  }

  /// A sample holds the values of counters, or else is a mark.
  void read_samples() {
    const Columns columns{refers_ ? "timestamp_id" : "timestamp", "track_id", "event_id", "name_id"};
    database_.for_each(run_.table("sample"), columns, [&](const Row& row) {
      const std::int64_t track = row.integer(1).value_or(0);
      const Place place = tracks_[track];
      const Owner& owner = owner_of(place.process);
      const auto instant = time_in(row, 0, owner);
      const auto time = timeline_.interval(instant, instant);
      if (!time) return;
      const Row* count = counts_.first(row.integer(2));
      if (count == nullptr) {
        read_event(row.integer(2), timeline_.attributes(TrackRef::none));
        const auto own_name = row.integer(3);
        if (message_.empty()) message_ = strings_.find(own_name ? own_name : place.name_id).value_or("");
        const TrackRef thread = place.thread ? thread_of(*owner.process, *place.thread) : TrackRef::none;
        return timeline_.add_marker({time->begin, thread, timeline_.ref_of(*owner.process)}, message_);
      }
      timeline_.note_time(time->begin);
      for (; count != nullptr; count = counts_.next())
        sink_.set_counter(counter_of(track, count->integer(0).value_or(0), *owner.process), time->begin,
                          count->real(1));
    });
  }

  TraceDatabase& database_;
  const Run& run_;
  Timeline& timeline_;
  TraceSink& sink_;
  bool refers_;
  Strings strings_;
  RowsByKey timestamps_;
  RowsByKey events_;
  RowsByKey arguments_;
  RowsByKey counts_;
  std::string message_;
  std::map<std::int64_t, Owner> owners_;
  std::map<std::int64_t, std::int64_t> tids_;
  std::map<std::int64_t, std::int64_t> gpus_;  ///< Their numbers, by agent.
  std::map<std::int64_t, Place> tracks_;
  std::map<std::int64_t, Metric> metrics_;
  std::map<std::pair<std::int64_t, std::int64_t>, CounterRef> counters_;
};

}  // namespace

void read_rocpd(TraceDatabase& database, const HostStarts& host_starts, Timeline& timeline, TraceSink& sink) {
  for (const Run& run : runs_in(database)) {
    require_known_schema(database, run);
    RunReader(database, run, timeline, sink).read_all(host_starts);
  }
}

}  // namespace rankscope::rocprof
