#pragma once

#include <future>
#include <list>
#include <map>

#include "client/relay/local_port.h"
#include "client/relay/ticket.h"

namespace rankscope::client {

/// A local port that is served in the background while this lives, and whose viewer a notebook may frame.
class SharedPort {
 public:
  /// Takes `connection` away, unless the port cannot be opened.
  SharedPort(std::unique_ptr<Connection>& connection, std::uint16_t port);
  ~SharedPort();

  const Endpoint& endpoint() const { return port_.endpoint(); }
  /// The address of a new ticket to the viewer.
  const std::string& issue_ticket();
  /// Keeps a connection file there from now on.
  void publish(const std::filesystem::path& file, const Words& sources);

 private:
  std::unique_ptr<Connection> connection_;
  LocalPort port_;
  std::future<void> running_;
  std::list<Ticket> tickets_;
  std::map<std::filesystem::path, ConnectionFile> files_;
};

}  // namespace rankscope::client
