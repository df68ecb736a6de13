#include "client/relay/local_port.h"

#include <future>

#include "client/relay/multiplexer.h"
#include "client/viewer/files.h"
#include "common/system.h"
#include "server/net/returning_port.h"
#include "server/net/token.h"

namespace rankscope::client {
namespace {

Endpoint listen_on_loopback(net::Server& server, net::ReturningPort& port,
                            std::optional<std::uint16_t> wanted) {
  Endpoint endpoint{.host = "127.0.0.1", .token = environment("RANKSCOPE_TOKEN")};
  if (endpoint.token.empty()) endpoint.token = net::make_token();
  net::PortOptions options{.address = net::resolve(endpoint.host, 0), .token = endpoint.token};
  for (const ViewerFile& file : viewer_files()) {
    options.site.files.push_back({file.path, file.content_type, file.content});
  }
  endpoint.port = port.listen(server, std::move(options), wanted);
  endpoint.url = fmt::format("http://{}/#token={}", endpoint.address(), net::percent_encode(endpoint.token));
  return endpoint;
}

}  // namespace

void serve_on_local_port(Connection& connection, const Words& source, std::optional<std::uint16_t> port,
                         const std::function<void(const Endpoint&)>& on_listening) {
  Multiplexer multiplexer(connection.wire(), connection.features());
  net::Server server(multiplexer);
  net::ReturningPort returning(source);
  const Endpoint endpoint = listen_on_loopback(server, returning, port);
  auto serving = std::async(std::launch::async, [&] {
    const std::unique_ptr<Multiplexer, void (*)(Multiplexer*)> stopper(&multiplexer,
                                                                       [](auto* it) { it->stop(); });
    server.run();
  });
  try {
    on_listening(endpoint);
    multiplexer.run();
  } catch (const Error& error) {
    server.stop(error);
    throw;
  } catch (...) {
    server.stop(
        {ErrorCode::unavailable, "the connection to the server was closed on this machine; open it again"});
    throw;
  }
  serving.get();
}

}  // namespace rankscope::client
