#pragma once

#include "server/formats/rocprof/rocpd.h"

namespace rankscope::rocprof {

/// Decodes the rows of one run. Events name their processes by row id.
///
/// Schema 3 keeps an event's times and place in its row. Schema 4 refers to tables of timestamps and tracks.
class RunTables {
 public:
  /// By the row ids of their tables, which need not be the system's ids.
  struct Place {
    std::int64_t process = 0;
    std::optional<std::int64_t> thread;
    std::optional<std::int64_t> agent;
    std::int64_t stream = 0;
    std::optional<std::int64_t> name_id;
  };
  struct Metric {
    std::string name;
    std::string unit;
    std::optional<std::int64_t> agent;
    bool is_accumulated = false;
  };

  /// Throws if its schema is newer than those that are known.
  RunTables(TraceDatabase& database, const Run& run, const HostStarts& host_starts);

  void list_gpu_work(const TableVisitor& visit);
  EventTable regions();

  const std::map<std::int64_t, ProcessFacts>& processes() const { return processes_; }
  const Place& track(std::int64_t id) { return tracks_[id]; }
  const Metric& metric(std::int64_t id) { return metrics_[id]; }
  std::int64_t tid_of(std::int64_t thread_id) {
    return tids_.try_emplace(thread_id, thread_id).first->second;
  }
  std::optional<std::int64_t> gpu_of(std::optional<std::int64_t> agent_id) const;
  /// The first name in schema 3, and else the second.
  std::string_view column(std::string_view own, std::string_view reference) const {
    return refers_ ? reference : own;
  }
  std::optional<Time> time_in(const Row& row, int column, std::int64_t process);
  /// Adds the event's arguments to `attributes`, and gives `event` its correlation id and any name that the
  /// program gave.
  void read_event(std::optional<std::int64_t> id, RowEvent& event, AttributeList& attributes);
  Strings& strings() { return strings_; }
  /// By event: the id of a metric, and a value.
  RowsByKey& counts() { return counts_; }

 private:
  /// What is selected from each table of slots.
  enum : std::uint8_t { start, end, event_id, pid_or_track, tid_or_stream, agent, name_id, first_attribute };

  Columns slot_columns(std::string_view line, std::string_view agent_column, std::string_view name,
                       const Columns& attributes) const;
  /// Fills in the times and the process.
  Place read_place(const Row& row, RowEvent& event);
  /// Fills in all but the name and kind. Returns the row id of the agent.
  std::optional<std::int64_t> read_work(const Row& row, const Columns& columns, RowEvent& event,
                                        AttributeList& attributes);

  const Run& run_;
  bool refers_;
  Strings strings_;
  Strings symbols_;
  RowsByKey timestamps_;
  RowsByKey events_;
  RowsByKey arguments_;
  RowsByKey counts_;
  std::string message_;
  std::map<std::int64_t, ProcessFacts> processes_;
  std::map<std::int64_t, Time> origins_;  ///< By process.
  std::map<std::int64_t, std::int64_t> tids_;
  std::map<std::int64_t, std::int64_t> gpus_;  ///< Their numbers, by agent.
  std::map<std::int64_t, Place> tracks_;
  std::map<std::int64_t, Metric> metrics_;
};

}  // namespace rankscope::rocprof
