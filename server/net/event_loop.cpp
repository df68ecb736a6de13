#include "server/net/event_loop.h"

#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace rankscope::net {

EventLoop::EventLoop() : context_(std::make_unique<boost::asio::io_context>(1)) {}

EventLoop::~EventLoop() = default;

void EventLoop::post(Task task) { boost::asio::post(*context_, std::move(task)); }

void EventLoop::run() {
  const auto keep_running = boost::asio::make_work_guard(*context_);
  context_->run();
}

void EventLoop::stop() { context_->stop(); }

struct Timer::Pending {
  explicit Pending(EventLoop& loop) : timer(loop.context()) {}
  boost::asio::steady_timer timer;
};

void Timer::start(Duration delay, Task task) {
  pending_ = std::make_shared<Pending>(loop_);
  pending_->timer.expires_after(delay);
  // The error code would not do: a timer that has already expired reports success even if it is cancelled.
  pending_->timer.async_wait([pending = std::weak_ptr(pending_), task = std::move(task)](auto) {
    if (!pending.expired()) task();
  });
}

}  // namespace rankscope::net
