#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "common/error.h"
#include "common/service.h"
#include "proto/rankscope.pb.h"

namespace rankscope::testing {

/// A client's end of a session, which always has room.
class ReplyQueue : public ReplyChannel {
 public:
  void send(std::string reply) override {
    const std::lock_guard lock(mutex_);
    replies_.push_back(std::move(reply));
    arrived_.notify_one();
  }
  void wait_for_room(const std::atomic<bool>& /*cancelled*/) override {}

  /// Waits for the next reply.
  pb::Reply take() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return !replies_.empty(); });
    pb::Reply reply;
    if (!reply.ParseFromString(replies_.front())) fail(ErrorCode::internal, "a reply is malformed");
    replies_.pop_front();
    return reply;
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::string> replies_;
};

}  // namespace rankscope::testing
