#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/service.h"
#include "server/net/link.h"
#include "server/net/outbox.h"

namespace rankscope::pb {
class Request;
}

namespace rankscope::net {

/// The protocol on one link: a Hello, and then requests, which go to a session of the service.
class Conversation : public std::enable_shared_from_this<Conversation> {
 public:
  struct Events {
    /// Throws to refuse the Hello that has shown this token.
    std::function<void(std::string_view token)> admit;
    Task stop_requested;
    /// No more requests are taken; the last replies are being sent.
    Task ending;
    /// The stream can be closed.
    Task ended;
  };

  Conversation(EventLoop& loop, Service& service, std::shared_ptr<Link> link, Events events);

  void start();
  /// Cancels the requests, and sends what is queued and then `reason`.
  void end(const std::optional<Error>& reason);
  /// Cancels the requests, and sends and reports nothing more.
  void abandon();

 private:
  enum class Phase { talking, ending, over };

  void read_next();
  void receive(Link::Arrival arrival, std::string_view message);
  void dispatch(std::string_view message);
  void welcome(const pb::Request& request);
  void write_next();
  void written(bool ok);

  EventLoop& loop_;
  Service& service_;
  std::shared_ptr<Link> link_;
  Events events_;
  std::shared_ptr<Outbox> outbox_;
  std::unique_ptr<Session> session_;  // From the Hello to the end.
  std::vector<std::string> writing_;
  Phase phase_ = Phase::talking;
  bool reading_ = false;
};

}  // namespace rankscope::net
