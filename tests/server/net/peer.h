#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "proto/rankscope.pb.h"

struct ssl_st;

namespace rankscope::testing {

struct Transport {
  bool websocket = false;
  bool tls = false;
};

/// A blocking client of a loopback port. Waiting ten seconds for a byte throws.
class Peer {
 public:
  explicit Peer(std::uint16_t port, Transport transport = {});
  /// Takes a connected socket.
  static Peer adopt(int socket);
  ~Peer();
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;

  void write(std::string_view bytes);
  /// Fewer if the connection ends.
  std::string read(std::size_t count);
  std::string read_to_end() { return read(std::string::npos); }
  /// Sends an HTTP request, and returns the head of the response.
  std::string http(std::string_view request);

  /// `message` as this transport frames it.
  std::string framed(std::string_view message) const;
  void send(const pb::Request& request) { write(framed(request.SerializeAsString())); }
  /// Nothing once the server has closed the connection.
  std::optional<pb::Reply> receive();
  pb::Reply ask(const pb::Request& request);

  int socket() const { return socket_; }

 private:
  Peer(int socket, bool websocket);
  std::size_t read_number(std::size_t bytes);

  int socket_;
  bool websocket_;
  std::shared_ptr<ssl_st> tls_;
};

}  // namespace rankscope::testing
