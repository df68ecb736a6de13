#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "server/engine/rank_messages.h"

namespace rankscope {

class Tasks;

/// A query or an import, run by a thread of its own on the front rank, so that it can be plain blocking code.
class Task final : public Executor, public std::enable_shared_from_this<Task> {
 public:
  using OnProgress = std::function<void(std::string_view stage, double fraction)>;

  /// `on_progress` is called by one thread at a time, at most ten times a second, and never for a quick task.
  Task(Tasks& tasks, OnProgress on_progress) : tasks_(tasks), on_progress_(std::move(on_progress)) {}

  void run(const Job& job, const std::function<void(std::string)>& on_result) override;
  void side_by_side(const std::function<void(Executor&)>& main,
                    const std::function<void(Executor&)>& other) override;
  void check() const override;
  void progress(std::string_view stage, double fraction) override;
  std::uint32_t ranks() const override;
  Rank& front() override;

  /// Thread-safe.
  void cancel();
  const std::atomic<bool>& cancelled() const { return cancelled_; }

 private:
  friend Tasks;
  struct Delivery {
    std::uint32_t rank;
    RankMessage message;
  };
  /// Returns nothing if `wake_on_cancel` and the task is cancelled.
  std::optional<Delivery> next_delivery(bool wake_on_cancel);

  Tasks& tasks_;
  OnProgress on_progress_;
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Delivery> inbox_;
  std::shared_ptr<Task> companion_;  ///< Runs the `other` of `side_by_side`.
};

/// The front rank's tasks, and the routing of what ranks send them. Thread-safe.
class Tasks {
 public:
  using ToRank = std::function<void(std::uint32_t rank, RankMessage)>;

  Tasks(Rank& front, std::uint32_t ranks, ToRank to_rank)
      : front_(front), ranks_(ranks), to_rank_(std::move(to_rank)) {}

  /// `body` must not throw. Throws if there are too many tasks, or after `stop`.
  std::shared_ptr<Task> start(Task::OnProgress on_progress, std::function<void(Task&)> body);
  void deliver(std::uint32_t from_rank, RankMessage message);
  /// Cancels all tasks, and calls `on_stopped`, once, when the last has ended.
  void stop(std::function<void()> on_stopped);
  /// After `stop`, and before destruction: waits for the tasks' threads.
  void wait();

 private:
  friend Task;
  struct Running {
    std::shared_ptr<Task> task;
    std::thread thread;
  };
  void end(std::list<Running>::iterator running);
  /// Returns the id of a new job, whose messages go to `task` until the route is closed.
  std::uint64_t open_route(Task& task);
  void close_route(std::uint64_t job);

  Rank& front_;
  std::uint32_t ranks_;
  ToRank to_rank_;
  std::mutex mutex_;
  std::condition_variable none_running_;
  std::list<Running> running_;
  std::list<Running> ended_;  ///< Their threads are still to be joined.
  std::unordered_map<std::uint64_t, Task*> by_job_;
  std::uint64_t next_job_ = 1;
  bool stopping_ = false;
  std::function<void()> on_stopped_;
};

}  // namespace rankscope
