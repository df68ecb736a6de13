#include "client/relay/ticket.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "client/lib/peer.h"
#include "common/error.h"
#include "common/text.h"
#include "server/net/site.h"
#include "server/net/token.h"

namespace rankscope::client {

Ticket::Ticket(std::string target)
    : target_(std::move(target)), path_("/" + net::make_token()), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  if ((!target_.starts_with("http://") && !target_.starts_with("https://")) || printable(target_) != target_)
    fail(ErrorCode::corrupt, "the viewer's address is no web address; check the connection file");
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!listener_ || bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), SOMAXCONN) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    fail_system("open", "a port for the browser");
  }
  listener_.close_on_exec();
  listener_.make_nonblocking();
  url_ = fmt::format("http://127.0.0.1:{}{}", ntohs(address.sin_port), path_);
  thread_ = std::thread([this] { await_browser(); });
}

Ticket::~Ticket() {
  ended_.ring();
  thread_.join();
}

void Ticket::await_browser() {
  // Browsers open spare connections, on which they may never say anything.
  std::vector<Descriptor> connections;
  for (bool used = false; !used;) {
    std::vector<pollfd> events{{ended_.descriptor(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    for (const Descriptor& connection : connections) events.push_back({connection.get(), POLLIN, 0});
    poll(events.data(), events.size(), -1);
    if (events[0].revents != 0) break;
    for (std::size_t i = 0; i < connections.size() && !used; ++i) {
      if (events[2 + i].revents != 0) used = answer(std::exchange(connections[i], {}).get());
    }
    std::erase_if(connections, [](const Descriptor& connection) { return !connection; });
    Descriptor next(accept(listener_.get(), nullptr, nullptr));
    if (next && !is_held_by_stranger(next.get(), geteuid())) connections.push_back(std::move(next));
  }
  listener_ = {};
}

bool Ticket::answer(int connection) const {
  std::array<char, 32 << 10> buffer{};
  const auto count = std::max<ssize_t>(read(connection, buffer.data(), buffer.size()), 0);
  const bool shown = std::string_view(buffer.data(), count).starts_with(fmt::format("GET {} ", path_));
  const std::string response = net::response_head(
      shown ? net::WebResponse{.status = 302, .location = target_} : net::WebResponse{.status = 404}, false);
  return write(connection, response.data(), response.size()) == std::ssize(response) && shown;
}

}  // namespace rankscope::client
