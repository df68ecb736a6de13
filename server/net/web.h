#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "server/net/link.h"
#include "server/net/site.h"

namespace rankscope::net {

struct WebEvents {
  std::function<WebResponse(WebRequest)> answer;
  /// The connection has become a WebSocket. Nothing else is reported afterwards.
  std::function<void(std::shared_ptr<Link>)> upgraded;
  /// The stream can be closed.
  Task ended;
};

/// Speaks HTTP on a stream from which `already_read` has been taken.
void serve_http(EventLoop& loop, std::shared_ptr<Stream> stream, std::string_view already_read,
                WebEvents events);

}  // namespace rankscope::net
