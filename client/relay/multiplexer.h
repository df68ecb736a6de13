#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "client/lib/posix.h"
#include "client/lib/wire.h"
#include "common/service.h"

namespace rankscope::client {

/// Serves many sessions over one upstream connection, by giving their requests new ids.
///
/// One stream cannot hold back a single answer. So a client that reads slowly holds the stream back only
/// while nobody else needs it; otherwise its replies are kept in memory, and past `most_unread` its requests
/// fail.
class Multiplexer : public Service {
 public:
  /// `upstream` has been welcomed, has no request running, and must outlive this.
  Multiplexer(Wire& upstream, std::vector<std::string> features,
              std::size_t most_unread = std::size_t{256} << 20)
      : upstream_(upstream), features_(std::move(features)), most_unread_(most_unread) {}

  std::unique_ptr<Session> open_session(std::shared_ptr<ReplyChannel> channel, bool compression) override;
  std::vector<std::string> features() const override { return features_; }

  /// Carries requests and replies until `stop`. Throws when the upstream ends.
  void run();
  /// Thread-safe.
  void stop();

 private:
  class Downstream;
  struct Client {
    std::shared_ptr<ReplyChannel> channel;
    bool compression = false;
    std::size_t unread = 0;  // Bytes sent since it last had room. This and the next belong to `run`.
    std::size_t unchecked = 0;
  };
  struct Route {
    std::shared_ptr<Client> client;
    std::uint64_t id = 0;  // As the client knows it.
  };

  void forward_request(const std::shared_ptr<Client>& client, std::string_view bytes);
  void forward_reply(std::string_view reply);
  /// Cancels the client's requests upstream, and returns the ids by which it knows them.
  std::vector<std::uint64_t> abandon_requests(const Client& client);
  void queue_cancel(std::uint64_t upstream_id);
  void pace(Client& client);
  bool is_needed_by_others(const Client& client);

  Wire& upstream_;
  const std::vector<std::string> features_;
  const std::size_t most_unread_;
  Bell bell_;

  std::mutex mutex_;
  std::map<std::uint64_t, Route> routes_;  // By upstream id.
  std::vector<std::string> outgoing_;
  std::uint64_t last_id_ = std::uint64_t{1} << 32;  // Above those that the connection has used.
  bool stopped_ = false;
};

}  // namespace rankscope::client
