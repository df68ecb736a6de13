#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

/// The way back to one client, over any kind of stream. Thread-safe; it may outlive its connection.
class ReplyChannel {
 public:
  virtual ~ReplyChannel() = default;
  /// Queues a serialised Reply. Never blocks. After the connection has closed it does nothing.
  virtual void send(std::string reply) = 0;
  /// Back-pressure: blocks while the client has many bytes unread. Returns soon after the connection
  /// closes or `cancelled` becomes true.
  virtual void wait_for_room(const std::atomic<bool>& cancelled) = 0;
};

/// The requests of one client that has shown the token. Destroying it cancels them, without blocking.
class Session {
 public:
  virtual ~Session() = default;
  /// Takes any serialised Request but Hello and Stop. Never blocks or throws; answers go to the channel.
  virtual void handle(std::string_view request) = 0;
};

/// What the network serves. Thread-safe.
class Service {
 public:
  virtual ~Service() = default;
  virtual std::unique_ptr<Session> open_session(std::shared_ptr<ReplyChannel> channel, bool compression) = 0;
  /// For the Welcome.
  virtual std::vector<std::string> features() const = 0;
};

}  // namespace rankscope
