#include "tests/server/net/peer.h"

#include <arpa/inet.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

namespace rankscope::testing {
namespace {

constexpr std::string_view kUpgradeRequest =
    "GET /ws HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost:1\r\nConnection: Upgrade\r\n"
    "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

void expect(bool ok, const char* failure) {
  if (!ok) throw std::runtime_error(failure);
}

int connect_to_loopback(std::uint16_t port) {
  const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  expect(::connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
         "cannot connect");
  return socket;
}

std::string big_endian(std::size_t number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> (8 * bytes));
  return text;
}

}  // namespace

Peer::Peer(int socket, bool websocket) : socket_(socket), websocket_(websocket) {
  const timeval patience{10, 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(socket_, SOL_SOCKET, option, &patience, sizeof patience);
  }
}

Peer::Peer(std::uint16_t port, Transport transport) : Peer(connect_to_loopback(port), transport.websocket) {
  if (transport.tls) {
    const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
    tls_.reset(SSL_new(context.get()), SSL_free);
    SSL_set_fd(tls_.get(), socket_);
    expect(SSL_connect(tls_.get()) == 1, "no TLS");
  }
  if (websocket_) expect(http(kUpgradeRequest).starts_with("HTTP/1.1 101"), "no WebSocket");
}

Peer Peer::adopt(int socket) { return {socket, false}; }

Peer::~Peer() { ::close(socket_); }

void Peer::write(std::string_view bytes) {
  const auto count = tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                          : ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  expect(count == std::ssize(bytes), "cannot write");
}

std::string Peer::read(std::size_t count) {
  std::string bytes;
  std::string buffer(std::min<std::size_t>(count, 1 << 16), '\0');
  while (bytes.size() < count) {
    const auto wanted = static_cast<int>(std::min(count - bytes.size(), buffer.size()));
    errno = 0;
    const auto got =
        tls_ ? SSL_read(tls_.get(), buffer.data(), wanted) : ::read(socket_, buffer.data(), wanted);
    expect(got > 0 || errno != EAGAIN, "the server is silent");
    if (got <= 0) break;
    bytes.append(buffer, 0, got);
  }
  return bytes;
}

std::size_t Peer::read_number(std::size_t bytes) {
  std::size_t number = 0;
  for (const unsigned char byte : read(bytes)) number = number << 8 | byte;
  return number;
}

std::string Peer::http(std::string_view request) {
  write(request);
  std::string head;
  while (!head.ends_with("\r\n\r\n")) {
    const std::string byte = read(1);
    expect(!byte.empty(), "no HTTP response");
    head += byte;
  }
  return head;
}

std::string Peer::framed(std::string_view message) const {
  const std::size_t size = message.size();
  if (!websocket_) return big_endian(size, 4) + std::string(message);
  const std::string length = size < 126     ? big_endian(0x80 | size, 1)
                             : size < 65536 ? "\xfe" + big_endian(size, 2)
                                            : "\xff" + big_endian(size, 8);
  const std::string mask(4, '\0');
  return "\x82" + length + mask + std::string(message);
}

std::optional<pb::Reply> Peer::receive() {
  if (websocket_ && read(1) != "\x82") return std::nullopt;
  std::size_t length = read_number(websocket_ ? 1 : 4);
  if (websocket_ && length >= 126) length = read_number(length == 126 ? 2 : 8);
  if (length == 0) return std::nullopt;
  pb::Reply reply;
  expect(reply.ParseFromString(read(length)), "a malformed reply");
  return reply;
}

pb::Reply Peer::ask(const pb::Request& request) {
  send(request);
  return receive().value();
}

}  // namespace rankscope::testing
