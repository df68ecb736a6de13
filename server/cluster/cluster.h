#pragma once

#include <functional>
#include <memory>
#include <string>

namespace rankscope {

/// The ranks of one server, and messages between them. Messages from one rank to another keep their order.
class Cluster {
 public:
  using Receiver = std::function<void(int from_rank, std::string message)>;

  virtual ~Cluster() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// This rank's fair share of the cores that it may run on; at least 1.
  virtual unsigned cores() const = 0;

  /// Queues a message to another rank. Thread-safe; never blocks.
  virtual void send(int to_rank, std::string message) = 0;
  /// Moves messages until `stop`, and then sends what is still queued. Call it on the thread that made
  /// the cluster. `receive` must not block.
  virtual void run(const Receiver& receive) = 0;
  /// Thread-safe.
  virtual void stop() = 0;
  /// Says that this rank has begun (1) or ended (-1) a piece of work. While it has any, it looks for messages
  /// less often, and leaves the processor to the work. Thread-safe.
  virtual void count_work(int /*change*/) {}

  /// This rank has said why it failed, and is about to exit with `status`. Ends the whole job with that
  /// status, and does not return, if leaving in order would hang or add a launcher's banner.
  virtual void fail_job(int /*status*/) {}
};

/// Joins the MPI job if a launcher started this process; otherwise it is a cluster of one, without MPI.
/// Call it once, on the main thread. Destroying the result leaves the job.
/// Throws unless the job has `expected_ranks`; if that is 0, when the launcher's processes stay apart.
std::unique_ptr<Cluster> join_cluster(int expected_ranks);

}  // namespace rankscope
