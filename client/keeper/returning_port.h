#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/net/server.h"

namespace rankscope::client {

/// As `Server::listen`, on the `wanted` port, where 0 is any. If none is wanted, a server that a browser has
/// used leaves its port with a keeper, and the next server of the same `sources` takes it from there. So open
/// tabs and tunnels find that one, and browsers keep their preferences.
///
/// What is handed on is the socket, and never just its number. A port that has been free, however briefly,
/// may have served a stranger's page, which could stay in the browser and read the next token at that
/// address.
std::uint16_t listen_on_returning_port(net::Server& server, net::PortOptions options,
                                       std::optional<std::uint16_t> wanted,
                                       const std::vector<std::string>& sources);

}  // namespace rankscope::client
