#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <optional>
#include <string>

#include "proto/rankscope.pb.h"
#include "server/net/server.h"
#include "tests/server/net/peer.h"

namespace rankscope::testing {

inline constexpr const char* kToken = "open-sesame";
inline constexpr std::size_t kPieceBytes = 200'000;

pb::Request hello(const std::string& token = kToken);
/// Answered at once, with its own bytes.
pb::Request echo(std::uint64_t id, std::size_t padding = 0);
/// Answered by a thread that heeds back-pressure, with `piece(0)` to `piece(count - 1)`.
pb::Request pieces(std::uint64_t count);
std::string piece(std::uint64_t number);

class FakeService : public Service {
 public:
  std::unique_ptr<Session> open_session(std::shared_ptr<ReplyChannel> channel, bool compression) override;
  std::vector<std::string> features() const override { return {"echo"}; }

  std::atomic<int> sessions = 0;
  std::atomic<std::size_t> requests = 0;
  std::atomic<std::size_t> pieces_sent = 0;
};

/// A server on a free loopback port and its own thread.
struct RunningServer {
  explicit RunningServer(net::Limits limits = {}, bool tls = false);
  ~RunningServer();

  bool has_stopped(std::chrono::milliseconds patience = std::chrono::seconds(10)) const;

  FakeService service;
  net::Server server;
  std::uint16_t port = 0;
  std::future<void> running;
};

/// Whether `condition` comes true within ten seconds.
bool eventually(const std::function<bool()>& condition);
/// The value at which `counter` comes to rest.
std::size_t settled(const std::atomic<std::size_t>& counter);

}  // namespace rankscope::testing
