#include "server/net/web.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "server/net/limits.h"

namespace rankscope::net {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;
using beast::error_code;

using HttpRequest = http::request<http::empty_body>;

/// A silent browser is pinged half-way, which also keeps proxies from closing the connection.
constexpr std::chrono::seconds kWebSocketSilence{100};

/// Any Stream as Beast wants it, so that Beast is instantiated once.
class BeastStream {
 public:
  using executor_type = asio::io_context::executor_type;

  BeastStream(EventLoop& loop, std::shared_ptr<Stream> stream) : loop_(&loop), stream_(std::move(stream)) {}

  executor_type get_executor() const { return loop_->context().get_executor(); }
  Stream& stream() const { return *stream_; }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    const asio::mutable_buffer first = beast::buffers_front(buffers);
    stream_->read_some({static_cast<char*>(first.data()), first.size()},
                       [done = copyable(std::forward<Handler>(handler))](std::size_t count) {
                         (*done)(count == 0 ? error_code(asio::error::eof) : error_code(), count);
                       });
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    std::vector<std::string_view> pieces;
    for (const asio::const_buffer piece : beast::buffers_range_ref(buffers)) {
      pieces.emplace_back(static_cast<const char*>(piece.data()), piece.size());
    }
    const std::size_t count = beast::buffer_bytes(buffers);
    stream_->write(pieces, [count, done = copyable(std::forward<Handler>(handler))](bool ok) {
      (*done)(ok ? error_code() : error_code(asio::error::broken_pipe), ok ? count : 0);
    });
  }

  template <class Handler>
  friend void async_teardown(beast::role_type, BeastStream& self, Handler&& handler) {
    self.stream_->finish([done = copyable(std::forward<Handler>(handler))] { (*done)(error_code()); });
  }

  friend void beast_close_socket(BeastStream& self) { self.stream_->close(); }

 private:
  template <class Handler>
  static auto copyable(Handler&& handler) {
    return std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler));
  }

  EventLoop* loop_;
  std::shared_ptr<Stream> stream_;
};

class WebSocketLink final : public Link, public std::enable_shared_from_this<WebSocketLink> {
 public:
  explicit WebSocketLink(const BeastStream& stream) : socket_(stream) {
    socket_.binary(true);
    socket_.auto_fragment(false);
    socket_.read_message_max(0);  // `read` counts, so that the client can be told why.
    socket_.set_option(
        websocket::stream_base::timeout{websocket::stream_base::none(), kWebSocketSilence, true});
  }

  void accept(const HttpRequest& request, Completion done) {
    socket_.async_accept(
        request, [self = shared_from_this(), done = std::move(done)](error_code error) { done(!error); });
  }

  void read(std::size_t most_bytes, Receiver receive) override {
    socket_.async_read_some(
        message_, most_bytes + 1 - message_.size(),
        [this, self = shared_from_this(), most_bytes, receive = std::move(receive)](error_code error,
                                                                                    std::size_t) {
          if (error) return receive(Arrival::closed, {});
          if (message_.size() > most_bytes) return receive(Arrival::too_large, {});
          if (!socket_.is_message_done()) return read(most_bytes, receive);
          const beast::flat_buffer whole = std::exchange(message_, {});
          receive(Arrival::message, {static_cast<const char*>(whole.data().data()), whole.size()});
        });
  }

  void write(std::span<const std::string> messages, Completion done) override {
    socket_.async_write(asio::buffer(messages.front()),
                        [self = shared_from_this(), rest = messages.subspan(1), done = std::move(done)](
                            error_code error, std::size_t) {
                          if (error || rest.empty()) return done(!error);
                          self->write(rest, done);
                        });
  }

  void finish(Task done) override {
    if (!socket_.is_open()) return socket_.next_layer().stream().finish(std::move(done));
    socket_.async_close(websocket::close_code::normal,
                        [self = shared_from_this(), done = std::move(done)](error_code) { done(); });
  }

 private:
  websocket::stream<BeastStream, false> socket_;
  beast::flat_buffer message_;
};

std::string_view standard_view(beast::string_view text) { return {text.data(), text.size()}; }

WebRequest describe_request(const HttpRequest& request) {
  WebRequest described{.method = standard_view(request.method_string()),
                       .target = standard_view(request.target()),
                       .upgrade = websocket::is_upgrade(request),
                       .encodings = standard_view(request[http::field::accept_encoding])};
  // A repeated header could be read either way, so it counts as a foreign one.
  const auto only = [&](http::field name) {
    return request.count(name) == 1 ? standard_view(request[name]) : "";
  };
  described.host = only(http::field::host);
  if (request.count(http::field::origin) > 0) described.origin = only(http::field::origin);
  return described;
}

class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(BeastStream stream, std::string_view already_read, WebEvents events)
      : stream_(std::move(stream)), events_(std::move(events)) {
    input_.commit(asio::buffer_copy(input_.prepare(already_read.size()),
                                    asio::buffer(already_read.data(), already_read.size())));
  }

  void read_request() {
    parser_.emplace().header_limit(kMaxHttpHeaderBytes);
    http::async_read_header(
        stream_, input_, *parser_,
        [self = shared_from_this()](error_code error, std::size_t) { self->answer(error); });
  }

 private:
  void answer(error_code error) {
    if (error == http::error::end_of_stream) return events_.ended();
    if (error == http::error::header_limit) return respond({431, "The request's headers are too large.\n"});
    if (error) return respond({400, "The request is malformed.\n"});
    const HttpRequest& request = parser_->get();
    const WebResponse response = events_.answer(describe_request(request));
    if (response.status == WebResponse::kUpgrade) return upgrade();
    // No body is ever read, so nothing can follow a request that has one.
    respond(response, request.keep_alive() && parser_->is_done(), request.method() != http::verb::head);
  }

  void respond(const WebResponse& response, bool keep_alive = false, bool with_content = true) {
    head_ = response_head(response, keep_alive);
    const std::array<std::string_view, 2> pieces{head_, with_content ? response.content : ""};
    stream_.stream().write(pieces, [self = shared_from_this(), keep_alive](bool ok) {
      if (ok && keep_alive) return self->read_request();
      self->finish();
    });
  }

  void upgrade() {
    const auto link = std::make_shared<WebSocketLink>(stream_);
    link->accept(parser_->get(), [self = shared_from_this(), link](bool ok) {
      if (ok) return self->events_.upgraded(link);
      self->finish();
    });
  }

  void finish() { stream_.stream().finish(events_.ended); }

  BeastStream stream_;
  WebEvents events_;
  beast::flat_buffer input_;
  std::optional<http::request_parser<http::empty_body>> parser_;
  std::string head_;
};

}  // namespace

void serve_http(EventLoop& loop, std::shared_ptr<Stream> stream, std::string_view already_read,
                WebEvents events) {
  std::make_shared<HttpConnection>(BeastStream(loop, std::move(stream)), already_read, std::move(events))
      ->read_request();
}

}  // namespace rankscope::net
