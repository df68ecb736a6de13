#include "server/formats/nsight/export_reader.h"

#include <fmt/core.h>

#include "common/ascii.h"
#include "common/text.h"
#include "server/formats/nsight/activity.h"
#include "server/formats/nsight/mpi_calls.h"
#include "server/formats/nsight/nvtx.h"

namespace rankscope::nsight {
namespace {

std::string setting(TraceDatabase& database, std::string_view table, std::string_view name) {
  std::string value;
  database.for_each(table, {"name", "value"}, [&](const Row& row) {
    if (row.text(0) == name) value = row.text(1);
  });
  return value;
}

/// These tables list the whole machine, so they only name what has events.
void name_processes(Export& file, const std::string& host) {
  auto& processes = file.timeline.processes();
  for (auto& [key, process] : processes) {
    process.pid = key & 0xffffff;
    process.host = host;
  }
  file.database.for_each("PROCESSES", {"globalPid", "name"}, [&](const Row& row) {
    if (const auto found = processes.find(global_id(row, 0).process_key()); found != processes.end())
      found->second.program = row.text(1).substr(row.text(1).rfind('/') + 1);
  });
  file.database.for_each("ThreadNames", {"globalTid", "nameId"}, [&](const Row& row) {
    const GlobalId id = global_id(row, 0);
    if (const auto found = processes.find(id.process_key()); found != processes.end())
      found->second.thread_names.try_emplace(id.tid(), file.strings.find(row.integer(1)).value_or(""));
  });
}

void read_gpu_metrics(Export& file, const std::string& host) {
  std::map<std::pair<std::int64_t, std::int64_t>, CounterRef> counters;
  const auto key_of = [](const Row& row) {
    return std::pair(row.integer(0).value_or(0), row.integer(1).value_or(0));
  };
  file.database.for_each(
      "TARGET_INFO_GPU_METRICS", {"typeId", "metricId", "metricName"}, [&](const Row& row) {
        // The name is like "SMs Active [Throughput %]", and the low byte of the type numbers the GPU.
        const std::string_view name = row.text(2);
        const std::size_t unit = name.ends_with(']') ? name.rfind(" [") : std::string_view::npos;
        counters[key_of(row)] = file.sink.add_counter(
            {.name = std::string(name.substr(0, unit)),
             .unit = std::string(
                 unit == std::string_view::npos ? "" : name.substr(unit + 2, name.size() - unit - 3)),
             .scope = fmt::format("{}{}GPU {}", host, host.empty() ? "" : " ", key_of(row).first & 0xff)});
      });
  file.for_each("GPU_METRICS", {"typeId", "metricId", "timestamp", "value"}, [&](const Row& row) {
    const auto time = file.timeline.interval(row.integer(2), row.integer(2));
    if (!time) return;
    const auto [found, is_new] = counters.try_emplace(key_of(row));
    if (is_new) {
      found->second = file.sink.add_counter({.name = fmt::format("metric {}", key_of(row).second),
                                             .scope = fmt::format("GPU {}", key_of(row).first & 0xff)});
    }
    file.sink.set_counter(found->second, time->begin, row.real(3));
    file.timeline.note_counter(time->begin);
  });
}

void report_skipped_tables(Export& file) {
  std::string names;
  std::uint64_t rows = 0;
  for (const std::string& table : file.database.tables()) {
    if (file.tables_read.contains(table) || !file.database.has_column(table, "start")) continue;
    const std::uint64_t count = file.database.rough_row_count(table);
    if (count > 0) names += (names.empty() ? "" : ", ") + printable(table);
    rows += count;
  }
  file.sink.warn(
      "skipped_table",
      fmt::format("events of some kinds are not shown (first in {}: {})", file.database.name(), names), rows);
}

Time capture_start(TraceDatabase& database) {
  for (const std::string_view table : {"META_DATA_EXPORT", "EXPORT_META_DATA"}) {
    if (setting(database, table, "EXPORT_PARAM_TIME_NORMALIZE") == "true") return 0;
  }
  Time start = 0;
  database.for_each("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"},
                    [&](const Row& row) { start = row.integer(0).value_or(0); });
  return is_valid_time(start) ? start : 0;
}

}  // namespace

bool is_export(TraceDatabase& database) { return database.has("StringIds"); }

Ranks recorded_ranks(TraceDatabase& database) {
  Ranks ranks;
  database.for_each("MPI_RANKS", {"globalTid", "rank"}, [&](const Row& row) {
    if (const auto rank = database::as_rank(row.integer(1))) ranks[global_id(row, 0).process_key()] = *rank;
  });
  return ranks;
}

Ranks ranks_in_thread_names(TraceDatabase& database) {
  constexpr std::string_view kPrefix = "MPI Rank ";
  Ranks ranks;
  Strings strings = strings_of(database);
  database.for_each("ThreadNames", {"globalTid", "nameId"}, [&](const Row& row) {
    const std::string_view name = strings.find(row.integer(1)).value_or("");
    if (!name.starts_with(kPrefix)) return;
    if (const auto rank = database::as_rank(number_from<std::int64_t>(name.substr(kPrefix.size()))))
      ranks[global_id(row, 0).process_key()] = *rank;
  });
  return ranks;
}

void list_event_tables(TraceDatabase& database, const TableVisitor& visit) {
  Strings strings = strings_of(database);
  list_gpu_work(strings, visit);
  visit(nvtx_table(database, strings));
  list_library_calls(strings, visit);
}

Time read_export(TraceDatabase& database, const Ranks& ranks, Timeline& timeline, TraceSink& sink) {
  Export file{database, timeline, sink};
  for (const auto& [key, rank] : ranks) timeline.process(key).rank = rank;
  const auto read_table = [&](const EventTable& table) {
    file.for_each(table,
                  [&](const RowEvent& event) { timeline.add(timeline.process(event.process), event); });
  };
  list_gpu_work(file.strings, read_table);
  timeline.end_gpu_work();
  // Of a thread's slots with equal times, the one that is read first is the outer.
  read_nvtx(file);
  read_mpi_calls(file);
  list_library_calls(file.strings, read_table);
  const std::string host = setting(database, "TARGET_INFO_SYSTEM_ENV", "Hostname");
  read_gpu_metrics(file, host);
  name_processes(file, host);
  report_skipped_tables(file);
  return capture_start(database);
}

}  // namespace rankscope::nsight
