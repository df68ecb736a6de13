#include "client/lib/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

namespace rankscope::client {
namespace {

class TlsStream : public Stream {
 public:
  explicit TlsStream(std::unique_ptr<Stream> socket)
      : Stream(socket->read_descriptor(), socket->write_descriptor()), socket_(std::move(socket)) {
    const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()),
                                                                    SSL_CTX_free);
    if (context) session_.reset(SSL_new(context.get()));
    if (!session_) fail(ErrorCode::system, "cannot set up TLS; check OpenSSL's configuration");
    SSL_set_min_proto_version(session_.get(), TLS1_2_VERSION);
    SSL_set_mode(session_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_set_fd(session_.get(), read_descriptor());
  }

  bool shake_hands(Deadline deadline) {
    while (true) {
      const int state = SSL_get_error(session_.get(), SSL_connect(session_.get()));
      if (state != SSL_ERROR_WANT_READ && state != SSL_ERROR_WANT_WRITE) return state == SSL_ERROR_NONE;
      const short event = state == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
      if (!wait_for_any({{read_descriptor(), event, 0}}, deadline)) return false;
    }
  }

  /// Empty if the peer showed no certificate.
  std::string peer_sha256() const {
    const std::unique_ptr<X509, decltype(&X509_free)> certificate(SSL_get_peer_certificate(session_.get()),
                                                                  X509_free);
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    if (certificate) X509_digest(certificate.get(), EVP_sha256(), digest.data(), &size);
    std::string hex;
    for (unsigned i = 0; i < size; ++i) hex += fmt::format("{:02x}", digest[i]);
    return hex;
  }

  std::optional<std::size_t> read(std::span<char> buffer) override {
    return outcome(SSL_read(session_.get(), buffer.data(), static_cast<int>(buffer.size())));
  }

  std::optional<std::size_t> write(std::string_view bytes) override {
    return outcome(SSL_write(session_.get(), bytes.data(), static_cast<int>(bytes.size())));
  }

  Error why_closed() override { return socket_->why_closed(); }

 private:
  std::optional<std::size_t> outcome(int result) const {
    if (result > 0) return result;
    const int state = SSL_get_error(session_.get(), result);
    ERR_clear_error();
    if (state == SSL_ERROR_WANT_READ || state == SSL_ERROR_WANT_WRITE) return 0;
    return std::nullopt;
  }

  std::unique_ptr<Stream> socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> session_{nullptr, SSL_free};
};

}  // namespace

std::unique_ptr<Stream> start_tls(std::unique_ptr<Stream> socket, const Endpoint& endpoint,
                                  Deadline deadline) {
  auto stream = std::make_unique<TlsStream>(std::move(socket));
  if (!stream->shake_hands(deadline)) {
    fail(ErrorCode::unavailable,
         "the program at {} does not speak TLS; use the server's current connection file",
         endpoint.address());
  }
  if (stream->peer_sha256() != endpoint.certificate_sha256) {
    fail(ErrorCode::denied,
         "the server at {} shows another certificate than the one expected, so the token was not sent; use "
         "its "
         "current connection file",
         endpoint.address());
  }
  return stream;
}

}  // namespace rankscope::client
