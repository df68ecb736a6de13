#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "client/lib/connection.h"
#include "common/words.h"

namespace rankscope::client {

/// Offers a connection's server, with the viewer, on a loopback port of this machine; 0 picks a free one,
/// and nothing the one that `source` had last time.
/// Returns when a client asks it to stop, and throws when the connection ends.
void serve_on_local_port(Connection& connection, const Words& source, std::optional<std::uint16_t> port,
                         const std::function<void(const Endpoint&)>& on_listening);

}  // namespace rankscope::client
