#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "common/service.h"
#include "server/net/event_loop.h"

namespace rankscope::net {

/// The replies that one client has yet to be sent. Thread-safe.
class Outbox final : public ReplyChannel {
 public:
  /// `wake` is called, under a lock, when a reply arrives and no other is queued; never after `close`.
  explicit Outbox(Task wake) : wake_(std::move(wake)) {}

  void send(std::string reply) override;
  void wait_for_room(const std::atomic<bool>& cancelled) override;

  /// The oldest replies, as many as suit one write. They count as unsent until they are released.
  std::vector<std::string> take();
  void release(std::span<const std::string> replies);
  std::size_t unsent_bytes() const;
  /// Accepts no more replies but `last`, if that is not empty.
  void close(std::string last = {});
  /// Closes, and drops what is queued.
  void discard();

 private:
  void push(std::string reply);

  mutable std::mutex mutex_;
  std::condition_variable room_;
  std::deque<std::string> queue_;
  std::size_t unsent_bytes_ = 0;
  Task wake_;  // Empty once closed.
};

}  // namespace rankscope::net
