#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace boost::asio {
class io_context;
}

namespace rankscope::net {

using Task = std::function<void()>;
using Duration = std::chrono::nanoseconds;

/// The one thread on which all of the network runs. Unless they say otherwise, the classes of this folder are
/// used on it alone.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  /// Thread-safe.
  void post(Task task);
  /// Sleeps and runs tasks until `stop`.
  void run();
  void stop();

  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
};

/// Runs a task later, unless it is first cancelled, started again or destroyed.
class Timer {
 public:
  explicit Timer(EventLoop& loop) : loop_(loop) {}

  void start(Duration delay, Task task);
  void cancel() { pending_.reset(); }

 private:
  struct Pending;
  EventLoop& loop_;
  std::shared_ptr<Pending> pending_;
};

}  // namespace rankscope::net
