#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "server/engine/rank_messages.h"

namespace rankscope {

/// Threads that work through a rank's shares of jobs, a slice of each in turn. Thread-safe.
class WorkPool {
 public:
  using ToFront = std::function<void(RankMessage)>;

  WorkPool(Rank& rank, ToFront to_front);
  /// Abandons what is left.
  ~WorkPool();

  void start(std::uint64_t job, JobShare share);
  /// These two do nothing if the job is not here.
  void add(std::uint64_t job, const Hand& hand);
  void cancel(std::uint64_t job);

 private:
  struct Running;
  class SliceWorker;

  void serve(unsigned thread);
  void take_turn(std::list<Running>::iterator job, unsigned thread, std::unique_lock<std::mutex>& lock);
  void finish(Running& job, unsigned thread);

  Rank& rank_;
  ToFront to_front_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Running> jobs_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace rankscope
