#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "client/lib/connection.h"
#include "common/words.h"

namespace rankscope::client {

/// Offers a connection's server, with the viewer, on a loopback port of this machine.
class LocalPort {
 public:
  /// Port 0 picks a free one, and nothing the one that `source` had last time. Clients may connect at once,
  /// and wait until `run`. `connection` must outlive this.
  LocalPort(Connection& connection, const Words& source, std::optional<std::uint16_t> port,
            bool allows_local_frames = false);
  ~LocalPort();

  const Endpoint& endpoint() const;
  /// Returns when a client or `stop` has asked for that, and throws when the connection ends.
  void run();
  /// Thread-safe.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope::client
