#include "client/relay/bridge.h"

#include <unistd.h>

#include <csignal>
#include <thread>

#include "client/lib/posix.h"
#include "client/lib/status_line.h"
#include "client/lib/wire.h"
#include "common/stdio_marker.h"
#include "proto/rankscope.pb.h"

namespace rankscope::client {
namespace {

/// sshd notices that a laptop has vanished only when it has something to send.
constexpr std::chrono::seconds kHeartbeatPause{30};

/// While it lives, anything on stdin interrupts the program. Before the marker that can only be its end.
class HangupWatch {
 public:
  HangupWatch() : thread_([this] { watch(); }) {}
  ~HangupWatch() {
    done_.ring();
    thread_.join();
  }

 private:
  void watch() const {
    std::array<pollfd, 2> events{{{STDIN_FILENO, POLLIN, 0}, {done_.descriptor(), POLLIN, 0}}};
    while (poll(events.data(), events.size(), std::chrono::milliseconds(kHeartbeatPause).count()) <= 0) {
      status_line().remark("");
    }
    if (events[0].revents != 0) interrupt(SIGHUP);
  }

  Bell done_;
  std::thread thread_;
};

/// Copies bytes one way, holding no more than its buffer.
class Leg {
 public:
  Leg(Stream& from, Stream& to) : from_(from), to_(to) {}

  /// Returns whether anything moved.
  bool move() {
    if (pending_.empty()) {
      const auto count = from_.read(buffer_);
      ended_ = !count;
      pending_ = {buffer_.data(), count.value_or(0)};
      if (pending_.empty()) return false;
    }
    // If the receiver has gone, the other leg will find out.
    const std::size_t written = to_.write(pending_).value_or(pending_.size());
    pending_.remove_prefix(written);
    return written > 0;
  }

  bool ended() const { return ended_; }
  pollfd awaited() const {
    return pending_.empty() ? pollfd{from_.read_descriptor(), POLLIN, 0}
                            : pollfd{to_.write_descriptor(), POLLOUT, 0};
  }

 private:
  Stream& from_;
  Stream& to_;
  std::string buffer_ = std::string(256 << 10, '\0');
  std::string_view pending_;
  bool ended_ = false;
};

/// The client waits for its Welcome before it sends more, so the wires hold nothing back.
void pass_hello(Stream& client, const Link& link) {
  Wire from_client(client, kMaxRequestBytes);
  pb::Request request;
  if (!request.ParseFromString(std::string(from_client.receive().value()))) {
    fail(ErrorCode::bad_request, "bridge speaks only to rankscope; name a source as HOST:PATH instead");
  }
  if (link.endpoint) request.mutable_hello()->set_token(link.endpoint->token);
  Wire(*link.stream).send(request.SerializeAsString());
}

}  // namespace

void bridge_standard_streams(const std::function<Link()>& open) {
  const Link link = [&] {
    const HangupWatch watch;
    return open();
  }();
  Stream client(STDIN_FILENO, STDOUT_FILENO);
  client.write(kStdioMarker);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) Descriptor(dup(stream)).make_nonblocking();
  pass_hello(client, link);

  Leg requests(client, *link.stream);
  Leg replies(*link.stream, client);
  while (true) {
    const bool asked = requests.move();
    if (requests.ended()) return;
    const bool answered = replies.move();
    if (replies.ended()) throw link.stream->why_closed();
    if (asked || answered) continue;
    if (!wait_for_any({requests.awaited(), replies.awaited()}, Clock::now() + kHeartbeatPause)) {
      status_line().remark("");
    }
  }
}

}  // namespace rankscope::client
