#pragma once

#include <memory>

#include "client/lib/interrupt.h"
#include "client/lib/stream.h"

namespace rankscope::client {

/// Shakes hands over a connected socket. Throws unless the peer holds the endpoint's certificate.
std::unique_ptr<Stream> start_tls(std::unique_ptr<Stream> socket, const Endpoint& endpoint,
                                  Deadline deadline);

}  // namespace rankscope::client
