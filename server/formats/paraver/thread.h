#pragma once

#include <map>
#include <optional>
#include <vector>

#include "common/intervals.h"
#include "server/formats/paraver/header.h"
#include "server/formats/paraver/vocabulary.h"

namespace rankscope::paraver {

/// Whether the threads of a task may lie in different shares. One sink must number all the collectives of a
/// task, and join its launches.
bool threads_stand_alone(const Labels& labels);

/// What the threads of one part share.
struct Part {
  const Header& header;
  const Labels& labels;
  const LineReader& lines;  ///< At the line being read.
  TraceSink& sink;
  Vocabulary vocabulary{labels, sink};
  /// Its states then stand for each thread, in place of its calls.
  bool has_only_states = paraver::has_only_states(labels);
  /// It was cut out of a longer trace, so its tasks may begin at different collectives.
  bool is_excerpt = false;

  /// Adds the place.
  void warn(WarningKind kind, std::string_view what);

  struct Tally {
    std::string message;
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
  };
  std::map<std::string_view, Tally> warnings;  ///< By kind.
};

/// Turns the records of one thread or GPU stream into its calls, states, counters and markers.
/// One that another share reads gets no records, and only lends its name to arrows.
class Thread {
 public:
  Thread(Part& part, Who who);

  bool is_stream() const { return device_.has_value(); }
  ProcessRef process() const { return process_; }
  /// Where arrows and markers go.
  ArrowEnd at(Time time) const { return {time, part_.has_only_states ? states_ : calls_, process_}; }

  void add_state(Interval time, std::uint64_t state);
  /// Those of one line.
  void add_events(Time time, const std::vector<Event>& events);
  /// Gives the sink the call that holds `time`, once that has ended, as a launch or as launched work.
  void add_launch_end(Time time, std::uint64_t correlation);
  /// Calls that are still open last until `end`.
  void finish(Time end);

 private:
  struct CollectiveFacts {
    std::optional<std::uint64_t> communicator;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    bool is_root = false;
  };
  struct Call {
    Interval time;
    FunctionRef function;
    std::uint64_t value;
    std::uint64_t serial;
    std::vector<Event> details;
    CollectiveFacts collective;
  };
  struct Stack {
    std::vector<Call> calls;
    std::uint64_t too_deep = 0;  ///< Further ones, which are dropped.
  };

  void open_or_close(Time time, Event event);
  void close(std::uint64_t type, Stack& stack, Time time);
  void add_other(Time time, Event event, Use use);
  bool describe_collective(Event event, Use use);
  void report_collective(const Call& call);
  void report_launches(const Call& call);
  void report_launch(std::uint64_t correlation, const KnownEnd& end);
  void report_ended();
  CounterRef counter(std::uint64_t type);

  Part& part_;
  Who who_;
  std::optional<std::uint32_t> device_;
  ProcessRef process_;
  TrackRef calls_;
  TrackRef states_;
  Interval life_ = kEmptyHull;  ///< Of its states.

  std::map<std::uint64_t, Stack> stacks_;  ///< By type.
  Stack* latest_ = nullptr;                ///< That of the call opened last.
  std::uint64_t opened_ = 0;
  /// The calls that ended last, all at one time. They wait so that the outer of equal ones comes first.
  std::vector<Call> ended_;
  std::multimap<Time, std::uint64_t> launch_ends_;  ///< Those whose calls have not ended yet.
  std::map<std::uint64_t, CounterRef> counters_;
};

}  // namespace rankscope::paraver
