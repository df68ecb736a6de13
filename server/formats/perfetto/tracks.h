#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>

#include "server/formats/input/async_events.h"
#include "server/formats/input/file_places.h"
#include "server/formats/perfetto/rocm.h"

namespace rankscope::perfetto {

struct ThreadId {
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  auto operator<=>(const ThreadId&) const = default;
};

/// What a thread's descriptor tells the sequence that it is written on.
struct DescribedThread {
  ThreadId id;
  std::optional<std::uint64_t> reference_us;
};

/// One of Perfetto's tracks: of a process, a thread, a counter, or anything else.
struct Track {
  std::string name;
  std::string first_slot;  ///< Names it where nothing else does.
  std::optional<std::uint64_t> parent;
  std::optional<std::int64_t> pid;
  std::optional<std::int64_t> tid;
  // Of a counter.
  std::string unit;
  double multiplier = 1;
  bool is_incremental = false;

  std::optional<GpuClues> gpu;
  TrackRef ref = TrackRef::none;
  std::optional<CounterRef> counter;
  Time latest = -kTimeLimit;
};

/// The tracks and processes of one session. Descriptors may repeat, and come late or never, so the sink
/// learns what is what at the end. Nothing in it moves. Decoding throws wire::Malformed.
class TrackTable {
 public:
  /// `session` is its place in the file.
  TrackTable(TraceSink& sink, const FilePlace& file, std::size_t session)
      : sink_(sink), file_(file), session_(session) {}

  std::optional<DescribedThread> describe_track(std::string_view descriptor);
  DescribedThread describe_thread(std::string_view descriptor);
  std::int64_t describe_process(std::string_view descriptor);

  Track& track(std::uint64_t uuid);
  Track& track(ThreadId thread);
  TrackRef ref_of(Track& track);
  CounterRef counter_of(Track& track);
  /// Without a pid, it is the one process of all tracks that have none.
  AsyncOwner& process(std::optional<std::int64_t> pid);

  /// Closes, names and orders the tracks.
  void finish();

 private:
  struct Process : AsyncOwner {
    std::size_t number = 0;  ///< In the order of appearing.
    std::string name;
    std::vector<Track*> tracks;
  };

  Process& entry_of(std::optional<std::int64_t> pid);
  /// The nearest track that names a process, among it and its parents; else itself.
  Track& owner_of(Track& track);
  void finish_process(std::optional<std::int64_t> pid, Process& process);

  TraceSink& sink_;
  const FilePlace& file_;
  std::size_t session_;
  std::deque<Track> tracks_;
  std::unordered_map<std::uint64_t, Track*> by_uuid_;
  std::map<ThreadId, Track*> by_thread_;
  std::map<ThreadId, Track*> without_uuid_;
  std::map<ThreadId, std::string> thread_names_;
  std::map<std::optional<std::int64_t>, Process> processes_;
};

}  // namespace rankscope::perfetto
