#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/net/stream.h"
#include "server/net/tls.h"

namespace rankscope::net {

struct Address {
  std::string ip;
  std::uint16_t port = 0;
  bool loopback = false;
  bool every_interface = false;
};

/// Looks up a name or a numeric address, preferring IPv4. Thread-safe. Throws if there is none.
Address resolve(const std::string& host, std::uint16_t port);

class Socket : public Stream {
 public:
  /// Waits for the peer's first byte, and shakes hands if that begins TLS. Fails if it does and there is no
  /// `identity`.
  virtual void negotiate(const TlsIdentity* identity, Completion done) = 0;
  virtual bool encrypted() const = 0;
  /// The address that the peer connected to.
  virtual std::string local_ip() const = 0;
};

/// Accepts connections until it is destroyed.
class Listener {
 public:
  struct Events {
    std::function<void(std::shared_ptr<Socket>)> accepted;
    /// A connection is waiting for a descriptor or for memory. Returns whether it could free some.
    std::function<bool()> make_room;
  };

  /// Throws if the address cannot be had. It takes over an `open_socket`, which must be listening there.
  Listener(EventLoop& loop, const Address& address, std::optional<int> open_socket, Events events);
  ~Listener();

  std::uint16_t port() const;
  /// Stops accepting, but leaves the socket open. The caller must close it.
  int release();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A stream over two descriptors of any kind, which it makes non-blocking and closes.
std::shared_ptr<Stream> descriptor_stream(EventLoop& loop, int input, int output);

}  // namespace rankscope::net
