#include "client/relay/local_port.h"

#include <future>

#include "client/keeper/returning_port.h"
#include "client/relay/multiplexer.h"
#include "client/reporter/reporter.h"
#include "client/viewer/files.h"
#include "common/system.h"
#include "server/net/token.h"

namespace rankscope::client {
namespace {

Endpoint listen_on_loopback(net::Server& server, const Words& source, std::optional<std::uint16_t> wanted,
                            bool allows_local_frames) {
  Endpoint endpoint{.host = "127.0.0.1", .token = environment("RANKSCOPE_TOKEN")};
  if (endpoint.token.empty()) endpoint.token = net::make_token();
  net::PortOptions options{.address = net::resolve(endpoint.host, 0), .token = endpoint.token};
  options.site.allows_local_frames = allows_local_frames;
  for (const ViewerFile& file : viewer_files()) {
    options.site.files.push_back({file.path, file.content_type, file.content});
  }
  endpoint.port = listen_on_returning_port(server, std::move(options), wanted, source);
  endpoint.url = fmt::format("http://{}/#token={}", endpoint.address(), net::percent_encode(endpoint.token));
  return endpoint;
}

}  // namespace

struct LocalPort::State {
  explicit State(Connection& connection) : multiplexer(connection.wire(), connection.features()) {}

  Multiplexer multiplexer;
  Reporter reporter{multiplexer};
  net::Server server{reporter};
  Endpoint endpoint;
};

LocalPort::LocalPort(Connection& connection, const Words& source, std::optional<std::uint16_t> port,
                     bool allows_local_frames)
    : state_(std::make_unique<State>(connection)) {
  state_->endpoint = listen_on_loopback(state_->server, source, port, allows_local_frames);
  state_->reporter.offer_reports(state_->endpoint);
}

LocalPort::~LocalPort() = default;

const Endpoint& LocalPort::endpoint() const { return state_->endpoint; }

void LocalPort::run() {
  auto serving = std::async(std::launch::async, [this] {
    const std::unique_ptr<Multiplexer, void (*)(Multiplexer*)> stopper(&state_->multiplexer,
                                                                       [](auto* it) { it->stop(); });
    state_->server.run();
    state_->reporter.finish();
  });
  try {
    state_->multiplexer.run();
  } catch (const Error& error) {
    state_->server.stop(error);
    throw;
  } catch (...) {
    stop();
    throw;
  }
  serving.get();
}

void LocalPort::stop() {
  state_->server.stop(
      {ErrorCode::unavailable, "the connection to the server was closed on this machine; open it again"});
}

}  // namespace rankscope::client
