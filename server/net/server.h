#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/error.h"
#include "common/service.h"
#include "server/net/limits.h"
#include "server/net/site.h"
#include "server/net/sockets.h"

namespace rankscope::net {

/// A listening socket that a server has no more use for.
struct LeftPort {
  int socket;
  std::uint16_t number;
  bool had_browser;  ///< One that showed the token.
};

/// Who may use a port, and how.
struct PortOptions {
  Address address;
  std::string token;
  /// If set, nothing is served in the clear.
  std::optional<TlsIdentity> tls;
  Site site;
  /// A socket that listens at `address` already. The server takes it over.
  std::optional<int> open_socket;
  /// If set, it gets the socket to close or keep, before any client hears that the server stops.
  std::function<void(LeftPort)> take_socket;
};

/// Brings clients to a service. Set it up with `listen` or `serve_descriptors`, and then `run` it.
class Server {
 public:
  explicit Server(Service& service, Limits limits = {});
  ~Server();

  /// Opens the one port for length-prefixed envelopes, HTTP and WebSocket, and returns its number; or throws.
  std::uint16_t listen(PortOptions options);
  /// Serves one client, which needs no token, and stops when it leaves. Closes the descriptors.
  void serve_descriptors(int input, int output);

  /// Returns once stopped, by `stop` or by a client, with every session destroyed.
  void run();
  /// Tells the clients `reason` and ends `run` soon. Thread-safe, and may come before or after `run`.
  void stop(const Error& reason);
  /// From now on, stops when there has been no client for this long. Thread-safe.
  void stop_when_idle(Duration timeout);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope::net
