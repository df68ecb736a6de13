#include "server/net/sockets.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>

#include "common/error.h"

namespace rankscope::net {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr char kTlsHandshakeRecord = 0x16;
constexpr std::chrono::milliseconds kAcceptRetry{100};

/// `owner` is kept alive until the operation completes.
template <class Input>
void start_read(Input& source, std::shared_ptr<void> owner, std::span<char> buffer,
                std::function<void(std::size_t)> done) {
  source.async_read_some(
      asio::buffer(buffer.data(), buffer.size()),
      [owner = std::move(owner), done = std::move(done)](error_code, std::size_t count) { done(count); });
}

template <class Sink>
void start_write(Sink& sink, std::shared_ptr<void> owner, std::span<const std::string_view> pieces,
                 Completion done) {
  std::vector<asio::const_buffer> buffers;
  buffers.reserve(pieces.size());
  for (const auto piece : pieces) buffers.emplace_back(piece.data(), piece.size());
  // Asio would otherwise pass the kernel only 64 KiB a call.
  const auto all_at_once = [](error_code error, std::size_t) {
    return error ? 0 : std::numeric_limits<std::size_t>::max();
  };
  asio::async_write(
      sink, buffers, all_at_once,
      [owner = std::move(owner), done = std::move(done)](error_code error, std::size_t) { done(!error); });
}

class TcpSocket final : public Socket, public std::enable_shared_from_this<TcpSocket> {
 public:
  explicit TcpSocket(tcp::socket socket) : socket_(std::move(socket)) {
    set_option(IPPROTO_TCP, TCP_NODELAY, 1);
    // A peer that vanishes without a word is noticed within two minutes.
    set_option(SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(IPPROTO_TCP, TCP_KEEPIDLE, 60);
    set_option(IPPROTO_TCP, TCP_KEEPINTVL, 10);
    set_option(IPPROTO_TCP, TCP_KEEPCNT, 6);
  }

  void negotiate(const TlsIdentity* identity, Completion done) override {
    socket_.async_receive(asio::buffer(scratch_.data(), 1), tcp::socket::message_peek,
                          [self = shared_from_this(), identity, done](error_code error, std::size_t) {
                            if (error || self->scratch_[0] != kTlsHandshakeRecord) return done(!error);
                            if (identity == nullptr) return done(false);
                            self->shake_hands(*identity, done);
                          });
  }

  bool encrypted() const override { return tls_.has_value(); }

  std::string local_ip() const override {
    error_code ignored;
    const auto address = socket_.local_endpoint(ignored).address();
    if (address.is_v4() || !address.to_v6().is_v4_mapped()) return address.to_string();
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
  }

  void read_some(std::span<char> buffer, std::function<void(std::size_t)> done) override {
    if (tls_) return start_read(*tls_, shared_from_this(), buffer, std::move(done));
    start_read(socket_, shared_from_this(), buffer, std::move(done));
  }

  void write(std::span<const std::string_view> pieces, Completion done) override {
    if (tls_) return start_write(*tls_, shared_from_this(), pieces, std::move(done));
    start_write(socket_, shared_from_this(), pieces, std::move(done));
  }

  /// Closing with input unread would reset the connection, so the peer gets to close first.
  void finish(Task done) override {
    error_code ignored;
    socket_.cancel(ignored);
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    discard_input(std::move(done));
  }

  void close() override {
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  void set_option(int level, int name, int value) {
    ::setsockopt(socket_.native_handle(), level, name, &value, sizeof value);
  }

  void shake_hands(const TlsIdentity& identity, const Completion& done) {
    SSL_CTX_up_ref(identity.context());  // Asio's wrapper gives up one reference.
    asio::ssl::context context(identity.context());
    tls_.emplace(socket_, context);
    tls_->async_handshake(asio::ssl::stream_base::server,
                          [self = shared_from_this(), done](error_code error) { done(!error); });
  }

  void discard_input(Task done) {
    start_read(socket_, shared_from_this(), scratch_, [this, done = std::move(done)](std::size_t count) {
      if (count == 0) return done();
      discard_input(done);
    });
  }

  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  std::array<char, 4096> scratch_{};
};

class DescriptorStream final : public Stream, public std::enable_shared_from_this<DescriptorStream> {
 public:
  DescriptorStream(EventLoop& loop, int input, int output)
      : loop_(loop), input_(loop.context(), input), output_(loop.context(), output) {}

  void read_some(std::span<char> buffer, std::function<void(std::size_t)> done) override {
    start_read(input_, shared_from_this(), buffer, std::move(done));
  }

  void write(std::span<const std::string_view> pieces, Completion done) override {
    start_write(output_, shared_from_this(), pieces, std::move(done));
  }

  void finish(Task done) override { loop_.post(std::move(done)); }

  void close() override {
    error_code ignored;
    input_.close(ignored);
    output_.close(ignored);
  }

 private:
  EventLoop& loop_;
  asio::posix::stream_descriptor input_;
  asio::posix::stream_descriptor output_;
};

}  // namespace

Address resolve(const std::string& host, std::uint16_t port) {
  asio::io_context context;
  error_code error;
  const auto found = tcp::resolver(context).resolve(host, "", tcp::resolver::flags{}, error);
  if (error || found.empty()) {
    fail(ErrorCode::not_found, "cannot find the host {}; give a name or address of this machine", host);
  }
  const auto v4 = std::find_if(found.begin(), found.end(),
                               [](const auto& entry) { return entry.endpoint().address().is_v4(); });
  const auto address = (v4 == found.end() ? found.begin() : v4)->endpoint().address();
  return {address.to_string(), port, address.is_loopback(), address.is_unspecified()};
}

struct Listener::State : std::enable_shared_from_this<State> {
  State(EventLoop& loop, Events handlers)
      : acceptor(loop.context()), retry(loop), events(std::move(handlers)) {}

  void accept() {
    acceptor.async_accept([self = shared_from_this()](error_code error, tcp::socket socket) {
      if (!self->acceptor.is_open()) return;
      if (error) return self->recover();
      self->accept();
      ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
      self->events.accepted(std::make_shared<TcpSocket>(std::move(socket)));
    });
  }

  /// Without descriptors `accept` fails at once, whether or not anybody is waiting.
  void recover() {
    acceptor.async_wait(tcp::acceptor::wait_read, [self = shared_from_this()](error_code) {
      if (!self->acceptor.is_open()) return;
      const Duration delay = self->events.make_room() ? Duration::zero() : kAcceptRetry;
      self->retry.start(delay, [state = self.get()] { state->accept(); });
    });
  }

  tcp::acceptor acceptor;
  Timer retry;
  Events events;
};

Listener::Listener(EventLoop& loop, const Address& address, std::optional<int> open_socket, Events events)
    : state_(std::make_shared<State>(loop, std::move(events))) {
  try {
    const tcp::endpoint place(asio::ip::make_address(address.ip), address.port);
    state_->acceptor = open_socket ? tcp::acceptor(loop.context(), place.protocol(), *open_socket)
                                   : tcp::acceptor(loop.context(), place);
  } catch (const boost::system::system_error& error) {
    fail(ErrorCode::system, "cannot listen on {} port {}: {}; choose another address with --listen",
         address.ip, address.port, error.code().message());
  }
  ::fcntl(state_->acceptor.native_handle(), F_SETFD, FD_CLOEXEC);  // A child must not keep the port open.
  state_->accept();
}

Listener::~Listener() {
  error_code ignored;
  state_->acceptor.close(ignored);
  state_->retry.cancel();
}

std::uint16_t Listener::port() const { return state_->acceptor.local_endpoint().port(); }

int Listener::release() { return state_->acceptor.release(); }

std::shared_ptr<Stream> descriptor_stream(EventLoop& loop, int input, int output) {
  return std::make_shared<DescriptorStream>(loop, input, output);
}

}  // namespace rankscope::net
