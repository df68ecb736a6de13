#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "proto/rankscope.pb.h"
#include "server/model/sink.h"
#include "tests/serving/trace_dump.h"

namespace rankscope::testing {

using Tables = std::map<std::string, Records>;

/// One track of a run that is small enough to work out on paper. It starts at time 0, and each call lasts
/// from the end of the one before `until` a time.
class PaperTrack {
 public:
  PaperTrack(std::uint32_t rank, TrackKind kind) : rank_(rank), kind_(kind) {}

  PaperTrack& enter(const std::string& function);
  PaperTrack& leave();
  PaperTrack& rest(Time until);
  PaperTrack& call(const std::string& function, Time until) { return enter(function).rest(until).leave(); }
  /// The message leaves as the call begins.
  PaperTrack& send(std::uint32_t to, Time until, std::uint64_t bytes = 8);
  /// The messages arrive as the call ends.
  PaperTrack& receive(const std::vector<std::uint32_t>& from, Time until,
                      const std::string& function = "MPI_Recv");
  /// The call is "MPI_" and the operation, and its root is rank 0.
  PaperTrack& collective(const std::string& operation, Time until);
  /// An MPI_Wait that ends an all-reduce which was started earlier.
  PaperTrack& await_allreduce(Time started, Time until);

  Time now() const { return now_; }
  void write(TraceSink& sink, const std::vector<ProcessRef>& ranks) const;

 private:
  struct Writer {
    TraceSink& sink;
    const std::vector<ProcessRef>& ranks;
    TrackRef track;
  };

  PaperTrack& collective_in(const std::string& function, const std::string& operation, Interval time);

  std::uint32_t rank_;
  TrackKind kind_;
  Time now_ = 0;
  std::vector<std::function<void(const Writer&)>> events_;
};

class PaperRun {
 public:
  /// Adds a track. A rank's first thread is its main one.
  PaperTrack& track(std::uint32_t rank, TrackKind kind = TrackKind::thread);
  /// The run must outlive the server.
  ServerSetup setup(int ranks = 1, unsigned threads = 1) const;
  Tables ask(const pb::Request& request) const;

 private:
  std::deque<PaperTrack> tracks_;
  std::uint32_t ranks_ = 0;
};

}  // namespace rankscope::testing
