#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/formats/chrome/kineto.h"
#include "server/formats/chrome/stripes.h"
#include "server/formats/chrome/threads.h"
#include "server/formats/input/activity.h"
#include "server/formats/input/async_events.h"

namespace rankscope::chrome {

/// Gives the events of one file their meaning, and passes them to a sink.
class Interpreter {
 public:
  Interpreter(InputStream& input, FilePlace file, TraceSink& sink);
  void run();

 private:
  struct KnownFunction {
    Meaning meaning;
    std::uint8_t kinds = 0;  ///< A bit for each SlotKind that it has been seen as.
  };

  void read_event(const ParsedEvent& parsed);
  void read_timed_event(char phase);
  void add_complete(Time end);
  void record_for_gpu(Interval time, FunctionRef function);
  void add_instant();
  void add_counters();
  void add_async(bool begins);
  void add_flow(char phase);
  void add_bound_flows();
  void finish(const FileHeader& header);

  /// Of the current event. The name holds until the next call.
  std::string_view name();
  TextRef label();
  FunctionRef slot_function();
  /// `track` is as for `TraceSink::takes`.
  AttributesRef attributes(TrackRef track = TrackRef::none);
  ArrowEnd place() { return {time_, threads_.track_of(*thread_)}; }
  /// Of the event's category, id and, if asked for, name.
  LinkKey group_key(bool with_name);
  void note_time(Time time);

  InputStream& input_;
  FilePlace file_;
  TraceSink& sink_;
  ThreadTable threads_;
  AsyncEvents async_;
  GpuRecorder gpu_;
  Activity activity_;
  Interval recorded_ = kEmptyHull;  ///< The times of all events but those that only frame the recording.
  std::vector<KnownFunction> functions_;
  std::pair<Time, std::string> first_step_{kTimeLimit, ""};
  std::pair<Time, std::string> last_step_{-kTimeLimit, ""};
  NameTable<std::optional<CounterRef>> counters_;

  // Of the current event.
  const ParsedEvent* parsed_ = nullptr;
  const Event* event_ = nullptr;
  Thread* thread_ = nullptr;
  Time time_ = 0;
  SlotKind slot_kind_ = SlotKind::host;
  std::string name_;
  std::string key_;
};

}  // namespace rankscope::chrome
