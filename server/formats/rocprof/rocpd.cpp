#include "server/formats/rocprof/rocpd.h"

#include <fmt/core.h>

#include "server/formats/rocprof/rocpd_tables.h"

namespace rankscope::rocprof {
namespace {

class RunReader {
 public:
  RunReader(TraceDatabase& database, const Run& run, const HostStarts& host_starts, Timeline& timeline,
            TraceSink& sink)
      : database_(database),
        run_(run),
        timeline_(timeline),
        sink_(sink),
        tables_(database, run, host_starts) {}

  void read_all() {
    describe_processes();
    const auto read_table = [&](const EventTable& table) {
      timeline_.for_each(table,
                         [&](const RowEvent& event) { timeline_.add(process_of(event.process), event); });
    };
    tables_.list_gpu_work(read_table);
    for (auto& [id, process] : processes_) process->recorder.end_gpu_work();
    read_table(tables_.regions());
    read_samples();
    sink_.warn("skipped_table",
               fmt::format("allocations of memory are not shown (first in {})", database_.name()),
               database_.rough_row_count(run_.table("memory_allocate")));
  }

 private:
  void describe_processes() {
    for (const auto& [id, facts] : tables_.processes()) {
      Process& process = process_of(id);
      process.pid = facts.pid;
      process.program = facts.program;
      process.host = facts.host;
      process.rank = facts.rank;
      process.ranks_in_job = facts.ranks_in_job;
    }
    database_.for_each(run_.table("info_thread"), {"pid", "tid", "name"}, [&](const Row& row) {
      process_of(row.integer_or_zero(0)).thread_names[row.integer_or_zero(1)] = row.text(2);
    });
  }

  Process& process_of(std::int64_t id) {
    const auto [found, is_new] = processes_.try_emplace(id);
    // The processes of all runs in the file are numbered as they appear.
    if (is_new) found->second = &timeline_.process(std::ssize(timeline_.processes()));
    return *found->second;
  }

  TrackRef thread_at(const RunTables::Place& place) {
    return place.thread ? timeline_.thread(process_of(place.process), tables_.tid_of(*place.thread))
                        : TrackRef::none;
  }

  CounterRef counter_of(std::int64_t track, std::int64_t metric_id) {
    const auto [found, is_new] = counters_.try_emplace({track, metric_id});
    if (!is_new) return found->second;
    const RunTables::Metric& metric = tables_.metric(metric_id);
    const RunTables::Place& place = tables_.track(track);
    const auto gpu = tables_.gpu_of(metric.agent);
    return found->second = sink_.add_counter(
               {.name = metric.name.empty() ? fmt::format("metric {}", metric_id) : metric.name,
                .unit = metric.unit,
                .scope = gpu ? fmt::format("GPU {}", *gpu) : "",
                .process = timeline_.ref_of(process_of(place.process)),
                .track = thread_at(place),
                .accumulated = metric.is_accumulated});
  }

  /// A sample holds the values of counters, or else is a mark.
  void read_samples() {
    enum : std::uint8_t { timestamp, track_id, event_id, name_id };
    const Columns columns{tables_.column("timestamp", "timestamp_id"), "track_id", "event_id", "name_id"};
    database_.for_each(run_.table("sample"), columns, [&](const Row& row) {
      const std::int64_t track = row.integer_or_zero(track_id);
      const RunTables::Place& place = tables_.track(track);
      const auto instant = tables_.time_in(row, timestamp, place.process);
      const auto time = timeline_.interval(instant, instant);
      if (!time) return;
      const Row* count = tables_.counts().first(row.integer(event_id));
      if (count == nullptr) {
        RowEvent mark;
        tables_.read_event(row.integer(event_id), mark, timeline_.attributes());
        const auto own_name = row.integer(name_id);
        if (!mark.name) mark.name = tables_.strings().find(own_name ? own_name : place.name_id);
        return timeline_.add_marker(
            {time->begin, thread_at(place), timeline_.ref_of(process_of(place.process))},
            mark.name.value_or(""));
      }
      timeline_.note_time(time->begin);
      for (; count != nullptr; count = tables_.counts().next())
        sink_.set_counter(counter_of(track, count->integer_or_zero(0)), time->begin, count->real(1));
    });
  }

  TraceDatabase& database_;
  const Run& run_;
  Timeline& timeline_;
  TraceSink& sink_;
  RunTables tables_;
  std::map<std::int64_t, Process*> processes_;  ///< By row id.
  std::map<std::pair<std::int64_t, std::int64_t>, CounterRef> counters_;
};

}  // namespace

void list_rocpd_tables(TraceDatabase& database, const HostStarts& host_starts, const TableVisitor& visit) {
  for (const Run& run : runs_in(database)) {
    RunTables tables(database, run, host_starts);
    tables.list_gpu_work(visit);
    visit(tables.regions());
  }
}

void read_rocpd(TraceDatabase& database, const HostStarts& host_starts, Timeline& timeline, TraceSink& sink) {
  for (const Run& run : runs_in(database)) RunReader(database, run, host_starts, timeline, sink).read_all();
}

}  // namespace rankscope::rocprof
