#include "client/lib/stream.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "client/lib/interrupt.h"
#include "client/lib/peer.h"
#include "client/lib/posix.h"
#include "client/lib/tls.h"

namespace rankscope::client {
namespace {

constexpr std::chrono::seconds kConnectTimeout{10};

class SocketStream : public Stream {
 public:
  SocketStream(Descriptor socket, std::string address)
      : Stream(socket.get(), socket.get()), socket_(std::move(socket)), address_(std::move(address)) {}

  Error why_closed() override {
    return {
        ErrorCode::unavailable,
        fmt::format("the server at {} closed the connection; see its log, and start it again if it has ended",
                    address_)};
  }

 private:
  Descriptor socket_;
  std::string address_;
};

std::optional<std::size_t> bytes_moved(ssize_t result) {
  if (result > 0) return result;
  if (result < 0 && should_try_again()) return 0;
  return std::nullopt;
}

/// Small requests leave at once, and a host that has vanished is noticed within half a minute.
void tune_socket(int socket) {
  const auto set = [&](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof value);
  };
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
#ifdef TCP_KEEPIDLE
  set(IPPROTO_TCP, TCP_KEEPIDLE, 10);
#else
  set(IPPROTO_TCP, TCP_KEEPALIVE, 10);
#endif
  set(IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set(IPPROTO_TCP, TCP_KEEPCNT, 4);
}

/// Returns 0, or an errno value.
int connect_socket(const Descriptor& socket, const addrinfo& address) {
  if (!socket) return errno;
  socket.close_on_exec();
  socket.make_nonblocking();
  tune_socket(socket.get());
  if (connect(socket.get(), address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  if (!wait_for_any({{socket.get(), POLLOUT, 0}}, Clock::now() + kConnectTimeout)) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

std::unique_ptr<Stream> dial_plain(const Endpoint& endpoint) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  int error = getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &wanted, &found);
  if (error != 0) {
    fail(ErrorCode::not_found, "cannot find the host {} ({}); check its name", endpoint.host,
         gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Descriptor socket(::socket(address->ai_family, address->ai_socktype, address->ai_protocol));
    error = connect_socket(socket, *address);
    if (error == 0) return std::make_unique<SocketStream>(std::move(socket), endpoint.address());
  }
  fail(
      ErrorCode::unavailable,
      "no server answers at {} ({}); start it again if it has ended, or use HOST:@FILE if it runs on another "
      "machine",
      endpoint.address(), std::strerror(error));
}

}  // namespace

std::optional<std::size_t> Stream::read(std::span<char> buffer) {
  return bytes_moved(::read(read_from_, buffer.data(), buffer.size()));
}

std::optional<std::size_t> Stream::write(std::string_view bytes) {
  return bytes_moved(::write(write_to_, bytes.data(), bytes.size()));
}

Error Stream::why_closed() { return {ErrorCode::unavailable, "the connection was closed"}; }

std::unique_ptr<Stream> dial(const Endpoint& endpoint) {
  auto socket = dial_plain(endpoint);
  if (!endpoint.certificate_sha256.empty())
    return start_tls(std::move(socket), endpoint, Clock::now() + kConnectTimeout);
  if (endpoint.uid && is_held_by_stranger(socket->read_descriptor(), *endpoint.uid)) {
    fail(ErrorCode::denied,
         "the port {} belongs to another user, so the token was not sent; the server has ended, or runs on "
         "another machine and needs HOST:@FILE",
         endpoint.address());
  }
  return socket;
}

}  // namespace rankscope::client
