#pragma once

#include <map>

#include "server/formats/database/table_digests.h"
#include "server/formats/gpu/gpu_recorder.h"
#include "server/formats/input/file_places.h"

namespace rankscope::database {

/// A process of the file. Its reader fills in what it knows, by `finish`.
struct Process {
  std::int64_t pid = 0;
  std::string program;
  std::string host;
  std::optional<std::uint32_t> rank;
  std::optional<std::uint32_t> ranks_in_job;
  std::map<std::int64_t, std::string> thread_names;  ///< By tid.

  // The timeline's own.
  std::uint64_t number = 0;
  ProcessRef ref = ProcessRef::none;
  std::map<std::int64_t, TrackRef> threads;
  std::map<std::pair<std::int64_t, std::int64_t>, TrackRef> streams;
  GpuRecorder recorder;
};

struct Function {
  FunctionRef ref = FunctionRef::none;
  Meaning meaning;
  std::string_view name;  ///< The caller's own text.
};

/// The processes, threads and GPU streams of one file, and their slots in any order. Not thread-safe.
class Timeline {
 public:
  /// `files` is how many the trace has.
  Timeline(TraceDatabase& database, FilePlace place, std::size_t files, TraceSink& sink);

  /// By any number that tells the file's processes apart and orders them. It never moves. One without events
  /// is left out of the trace.
  Process& process(std::int64_t key);
  std::map<std::int64_t, Process>& processes() { return processes_; }
  ProcessRef ref_of(Process& process);
  TrackRef thread(Process& process, std::int64_t tid);
  /// As in ProcessInfo.
  std::uint32_t recording_of(const Process& process) const;

  /// A name that is absent gets a warning. `remembered` is as a RowEvent's `function`.
  Function function(const std::optional<std::string_view>& name, SlotKind kind,
                    FunctionRef* remembered = nullptr);
  /// Warns and gives nothing unless both are times.
  std::optional<Interval> interval(const std::optional<Time>& begin, const std::optional<Time>& end);
  /// Those of the next slot or marker.
  AttributeList& attributes() { return attributes_; }

  void for_each(const EventTable& table, const EventVisitor& visit) {
    events_.for_each(table, attributes_, visit);
  }
  /// What is known of a call that communicates. It may add to the attributes.
  using FactsOf = std::function<CommunicationFacts(TrackRef, const Function&)>;
  void add(Process& process, const RowEvent& event, const FactsOf& facts_of = {});
  void end_gpu_work();

  /// A slot that launches nothing and is no collective, or whose collective the reader reports itself.
  void add_slot(TrackRef track, Interval time, const Function& function,
                AttributesRef stored = AttributesRef::none);
  void add_marker(const ArrowEnd& place, std::string_view name, AttributesRef stored = AttributesRef::none);
  /// For other events that can set the origin.
  void note_time(Time time) { earliest_ = std::min(earliest_, time); }
  /// For a counter's value that sets the origin only in a file that has nothing else.
  void note_counter(Time time) { earliest_counter_ = std::min(earliest_counter_, time); }

  /// `base` is as for `place_part`. Throws if the trace is this file alone, and damage has left no event.
  void finish(Time base);

 private:
  struct KnownFunction {
    unsigned kinds = 0;  ///< A bit for each that has been described.
    Meaning meaning;
  };

  TrackRef stream(Process& process, std::int64_t device, std::int64_t stream);
  AttributesRef take_attributes(TrackRef track, AttributesRef stored);
  void take_rank_from_name();
  void finish_process(Process& process, std::int64_t key);
  void describe_recording();

  const TraceDatabase& database_;
  FilePlace place_;
  std::size_t files_;
  TraceSink& sink_;
  EventSource events_;
  std::map<std::int64_t, Process> processes_;
  std::vector<KnownFunction> functions_;
  AttributeList attributes_;
  Time earliest_ = kTimeLimit;
  Time earliest_counter_ = kTimeLimit;
  std::pair<Time, std::string> first_step_{kTimeLimit, ""};
  std::pair<Time, std::string> last_step_{-kTimeLimit, ""};
};

/// Absent unless the number can be a rank, or the size of a job.
std::optional<std::uint32_t> as_rank(std::optional<std::int64_t> number);

}  // namespace rankscope::database
