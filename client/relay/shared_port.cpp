#include "client/relay/shared_port.h"

namespace rankscope::client {

SharedPort::SharedPort(std::unique_ptr<Connection>& connection, std::uint16_t port)
    : port_(*connection, {}, port, true) {
  connection_ = std::move(connection);
  // If the connection ends, the port's clients are told why.
  running_ = std::async(std::launch::async, [this] { port_.run(); });
}

SharedPort::~SharedPort() {
  port_.stop();
  running_.wait();
}

const std::string& SharedPort::issue_ticket() {
  constexpr std::size_t kMostTickets = 16;  // Each has a port and a thread.
  if (tickets_.size() == kMostTickets) tickets_.pop_front();
  return tickets_.emplace_back(endpoint().url).url();
}

void SharedPort::publish(const std::filesystem::path& file, const Words& sources) {
  if (!files_.contains(file))
    files_.try_emplace(file, ConnectionFile::destination(file, sources), endpoint());
}

}  // namespace rankscope::client
