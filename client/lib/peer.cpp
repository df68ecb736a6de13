#include "client/lib/peer.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace rankscope::client {
namespace {

/// The port of one end of a socket, if that is on loopback.
std::optional<unsigned> loopback_port(int socket, decltype(&getsockname) get_address) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  get_address(socket, reinterpret_cast<sockaddr*>(&address), &size);
  if (address.ss_family == AF_INET6) {
    const auto& six = reinterpret_cast<const sockaddr_in6&>(address);
    return IN6_IS_ADDR_LOOPBACK(&six.sin6_addr) ? std::optional<unsigned>(ntohs(six.sin6_port))
                                                : std::nullopt;
  }
  const auto& four = reinterpret_cast<const sockaddr_in&>(address);
  return ntohl(four.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET ? std::optional<unsigned>(ntohs(four.sin_port))
                                                             : std::nullopt;
}

/// For an address as /proc/net/tcp spells it.
bool has_port(const std::string& address, unsigned port) {
  return address.ends_with(fmt::format(":{:04X}", port));
}

}  // namespace

bool is_held_by_stranger(int socket, std::uint32_t trusted) {
  const auto ours = loopback_port(socket, getsockname);
  const auto theirs = loopback_port(socket, getpeername);
  if (!ours || !theirs) return false;
  for (const char* name : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream table(name);
    for (std::string line; std::getline(table, line);) {
      std::istringstream row(line);
      std::string local, remote, unused;
      unsigned user = 0;
      if (!(row >> unused >> local >> remote >> unused >> unused >> unused >> unused >> user)) continue;
      // Until a connection is accepted it may show as root's, so the listener, which has no peer, counts too.
      const bool is_other_end = has_port(local, *theirs) && (has_port(remote, *ours) || has_port(remote, 0));
      if (is_other_end && user != 0 && user != geteuid() && user != trusted) return true;
    }
  }
  return false;
}

}  // namespace rankscope::client
