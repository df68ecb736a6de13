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
  using ToRank = std::function<void(std::uint32_t rank, RankMessage)>;

  WorkPool(Rank& rank, ToRank to_rank);
  /// Abandons what is left.
  ~WorkPool();

  void start(std::uint64_t job, JobShare share);
  /// Takes `more`, `hand_over`, `cancel` or `partial`. False, and the message is untouched, if its job is not
  /// here.
  bool deliver(RankMessage& message);

 private:
  struct Running;
  class SliceWorker;

  void serve(unsigned thread);
  void take_turn(std::list<Running>::iterator job, unsigned thread, std::unique_lock<std::mutex>& lock);
  void absorb(Running& job, std::unique_lock<std::mutex>& lock);
  void finish(Running& job, unsigned thread);

  Rank& rank_;
  ToRank to_rank_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Running> jobs_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace rankscope
