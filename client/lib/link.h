#pragma once

#include <memory>
#include <optional>

#include "client/lib/stream.h"
#include "client/lib/trace_address.h"

namespace rankscope::client {

/// A stream on which a server awaits a Hello. Whatever was started for it ends with the stream.
struct Link {
  std::unique_ptr<Stream> stream;
  std::optional<Endpoint> endpoint;  // If this machine reaches the server's own port.
  bool is_private_and_local = false;
};

/// Starts what has to be started, through ssh or a launcher if need be, and waits until it is up.
Link open_link(const TraceAddress& source, const Launch& launch);

/// Runs `rankscope-server` with these arguments to its end, and returns what it printed.
std::string run_server_tool(const Words& arguments);

}  // namespace rankscope::client
