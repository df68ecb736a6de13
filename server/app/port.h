#pragma once

#include "common/connection_file.h"
#include "server/app/options.h"
#include "server/net/server.h"

namespace rankscope::app {

/// Makes the server listen as the options say, with a token and the viewer; or throws.
Endpoint open_port(net::Server& server, const Options& options);

}  // namespace rankscope::app
