#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/formats/chrome/kineto.h"
#include "server/formats/input/async_events.h"
#include "server/formats/input/file_places.h"
#include "server/formats/input/name_table.h"
#include "server/model/sink.h"

namespace rankscope::chrome {

struct Process;

/// One tid of one pid.
struct Thread {
  Process* process = nullptr;
  std::string tid;
  std::string name;
  std::optional<std::int64_t> sort_index;
  TrackRef track = TrackRef::none;
  Time latest = -kTimeLimit;
  bool has_host_work = false;  ///< With neither, it shows only the profiler's own spans.
  bool has_gpu_work = false;
  bool runs_steps = false;  ///< It holds PyTorch's ProfilerStep ranges.
};

/// One pid. Kineto also gives one to each GPU and to its own spans.
struct Process : AsyncOwner {
  std::string pid;
  std::string name;
  std::string labels;
  std::optional<std::int64_t> sort_index;
  NameTable<Thread> threads;
  bool is_xla_gpu = false;  ///< A GPU as JAX and TensorFlow write it, whose events have no category.
};

/// XLA's kernels and copies lie on the lines of its streams. It derives all other lines of a GPU from those.
SlotKind xla_slot_kind(const Thread& thread, std::string_view name);

/// A file's pids and tids, and the processes and tracks that they become. Nothing in it moves.
class ThreadTable {
 public:
  explicit ThreadTable(TraceSink& sink) : sink_(sink) {}

  Thread& thread_of(const Event& event) {
    const bool same = latest_ != nullptr && event.tid.text == latest_tid_ && event.pid.text == latest_pid_;
    return same ? *latest_ : look_up(event);
  }
  TrackRef track_of(Thread& thread);
  ProcessRef ref_of(Process& process);

  bool has_xla_device() const { return has_xla_device_; }

  void read_metadata(const Event& event);
  /// Closes, names and orders the tracks, and groups them into processes. Metadata may come last, so this
  /// waits for the end of the file. With a rank, or beside other files, the whole file is one process.
  /// Returns its first process.
  ProcessRef finish(const FilePlace& file);

 private:
  Process& process_of(const Event& event);
  Thread& look_up(const Event& event);

  TraceSink& sink_;
  NameTable<Process> processes_;
  bool has_xla_device_ = false;
  Thread* latest_ = nullptr;
  std::string latest_pid_;
  std::string latest_tid_;
};

}  // namespace rankscope::chrome
