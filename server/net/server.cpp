#include "server/net/server.h"

#include <algorithm>
#include <map>

#include "common/time.h"
#include "server/net/conversation.h"
#include "server/net/framed_link.h"
#include "server/net/token.h"
#include "server/net/web.h"

namespace rankscope::net {
namespace {

/// Rises with time. Callbacks hold this rather than a connection, which may be gone when they run.
using ConnectionId = std::uint64_t;

struct Connection {
  std::shared_ptr<Stream> stream;
  Timer deadline;
  std::shared_ptr<Socket> socket;  // The same stream, if it came to the port.
  std::shared_ptr<Conversation> conversation;
  bool is_client = false;
  bool speaks_http = false;
};

/// An HTTP method starts with a capital letter; as a length, that would be more than a gigabyte.
bool begins_http(LengthPrefix start) { return start[0] >= 'A' && start[0] <= 'Z'; }

}  // namespace

class Server::State {
 public:
  State(Service& service, Limits limits) : service_(service), limits_(limits) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { leave_port(); }  // It may never have run.

  EventLoop& loop() { return loop_; }

  std::uint16_t listen(PortOptions options) {
    port_ = std::move(options);
    listener_.emplace(loop_, port_.address, port_.open_socket,
                      Listener::Events{.accepted = [this](const auto& socket) { accept(socket); },
                                       .make_room = [this] { return drop_oldest_stranger(); }});
    return listener_->port();
  }

  void serve_descriptors(int input, int output) {
    const auto stream = descriptor_stream(loop_, input, output);
    converse(add(stream, nullptr), framed_link(stream, {.end_lines = true}));
  }

  void stop(const Error& reason) {
    if (farewell_) return;
    farewell_ = reason;
    leave_port();
    for (auto& [id, connection] : connections_) {
      if (connection.is_client) connection.conversation->end(reason);
    }
    stop_timer_.start(connections_.empty() ? Duration::zero() : limits_.stopping_time,
                      [this] { loop_.stop(); });
  }

  void stop_when_idle(Duration timeout) {
    idle_timeout_ = timeout;
    watch_idleness();
  }

  void drop_all() {
    leave_port();
    while (!connections_.empty()) drop(connections_.begin()->first);
  }

 private:
  void leave_port() {
    if (listener_ && port_.take_socket) {
      const std::uint16_t number = listener_->port();
      port_.take_socket({listener_->release(), number, had_browser_});
    }
    listener_.reset();
  }

  ConnectionId add(std::shared_ptr<Stream> stream, std::shared_ptr<Socket> socket) {
    connections_.emplace(++newest_id_, Connection{std::move(stream), Timer(loop_), std::move(socket)});
    return newest_id_;
  }

  Connection* find(ConnectionId id) {
    const auto found = connections_.find(id);
    return found == connections_.end() ? nullptr : &found->second;
  }

  void drop(ConnectionId id) {
    const auto entry = connections_.extract(id);
    if (entry.empty()) return;
    const Connection& connection = entry.mapped();
    if (connection.conversation) connection.conversation->abandon();
    connection.stream->close();
    if (connection.is_client) {
      --clients_;
      watch_idleness();
    }
    if (connections_.empty() && !listener_) loop_.stop();
  }

  void drop_after(ConnectionId id, Duration delay) {
    if (auto* connection = find(id)) connection->deadline.start(delay, [this, id] { drop(id); });
  }

  bool drop_oldest_stranger() {
    const auto oldest =
        std::ranges::find_if(connections_, [](auto& entry) { return !entry.second.is_client; });
    if (oldest == connections_.end()) return false;
    drop(oldest->first);
    return true;
  }

  void accept(const std::shared_ptr<Socket>& socket) {
    if (connections_.size() - clients_ >= limits_.strangers) drop_oldest_stranger();
    const ConnectionId id = add(socket, socket);
    drop_after(id, limits_.hello_time);
    socket->negotiate(port_.tls ? &*port_.tls : nullptr, [this, id, socket](bool ok) {
      if (!ok) return drop(id);
      read_prefix(socket, [this, id, socket](std::optional<LengthPrefix> start) {
        if (!start) return drop(id);
        if (begins_http(*start)) return browse(id, socket, *start);
        converse(id, framed_link(socket, {start}));
      });
    });
  }

  bool lacks_tls(const Socket& socket) const { return port_.tls && !socket.encrypted(); }

  void browse(ConnectionId id, const std::shared_ptr<Socket>& socket, LengthPrefix start) {
    if (Connection* connection = find(id)) connection->speaks_http = true;
    const auto answer = [this, id, socket, local_ip = socket->local_ip()](WebRequest request) {
      drop_after(id, limits_.hello_time);
      request.local_ip = local_ip;
      request.lacks_tls = lacks_tls(*socket);
      return port_.site.answer(request);
    };
    serve_http(loop_, socket, std::string(start.begin(), start.end()),
               {.answer = answer,
                .upgraded = [this, id](auto link) { converse(id, std::move(link)); },
                .ended = [this, id] { drop(id); }});
  }

  void converse(ConnectionId id, std::shared_ptr<Link> link) {
    Connection* connection = find(id);
    if (connection == nullptr) return;
    connection->conversation = std::make_shared<Conversation>(
        loop_, service_, std::move(link),
        Conversation::Events{
            .admit = [this, connection](std::string_view token) { admit(*connection, token); },
            .stop_requested =
                [this] {
                  stop({ErrorCode::unavailable, "the server was stopped by a client"});
                },
            .ending = [this, id] { drop_after(id, limits_.closing_time); },
            .ended = [this, id] { drop(id); }});
    connection->conversation->start();
  }

  void admit(Connection& connection, std::string_view token) {
    if (connection.socket && lacks_tls(*connection.socket)) {
      fail(ErrorCode::denied, "this server uses TLS; connect through its connection file, as @FILE");
    }
    if (connection.socket && !same_token(token, port_.token)) {
      fail(ErrorCode::denied, "the token is wrong; take it from the server's connection file");
    }
    if (farewell_) throw Error(*farewell_);
    if (clients_ >= limits_.clients) {
      fail(ErrorCode::limit, "the server already has {} clients; close some", limits_.clients);
    }
    connection.is_client = true;
    had_browser_ = had_browser_ || connection.speaks_http;
    connection.deadline.cancel();
    ++clients_;
    watch_idleness();
  }

  void watch_idleness() {
    if (!idle_timeout_ || clients_ > 0) return idle_timer_.cancel();
    idle_timer_.start(*idle_timeout_, [this] {
      stop({ErrorCode::unavailable, fmt::format("the server stopped after {} without a client",
                                                readable_duration(idle_timeout_->count()))});
    });
  }

  EventLoop loop_;  // First, since all else refers to it.
  Service& service_;
  Limits limits_;
  PortOptions port_;
  std::optional<Listener> listener_;
  std::map<ConnectionId, Connection> connections_;
  ConnectionId newest_id_ = 0;
  std::size_t clients_ = 0;
  bool had_browser_ = false;
  std::optional<Duration> idle_timeout_;
  Timer idle_timer_{loop_};
  std::optional<Error> farewell_;  // Set once the server is stopping.
  Timer stop_timer_{loop_};
};

Server::Server(Service& service, Limits limits) : state_(std::make_unique<State>(service, limits)) {}

Server::~Server() = default;

std::uint16_t Server::listen(PortOptions options) { return state_->listen(std::move(options)); }

void Server::serve_descriptors(int input, int output) { state_->serve_descriptors(input, output); }

void Server::run() {
  try {
    state_->loop().run();
  } catch (...) {
    state_->drop_all();
    throw;
  }
  state_->drop_all();
}

void Server::stop(const Error& reason) {
  state_->loop().post([this, reason] { state_->stop(reason); });
}

void Server::stop_when_idle(Duration timeout) {
  state_->loop().post([this, timeout] { state_->stop_when_idle(timeout); });
}

}  // namespace rankscope::net
