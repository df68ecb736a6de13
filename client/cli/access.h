#pragma once

#include <optional>

#include "client/cli/options.h"
#include "client/lib/remote_trace.h"
#include "client/relay/shared_port.h"

namespace rankscope::client {

/// The way to a command's source. Nothing is started or connected until it is first needed, so a command may
/// change the public members until then.
class Access {
 public:
  /// The options that say how a server is started and reached.
  void declare(Options& options);

  Connection& connection();
  RemoteTrace& trace();
  /// Opens a port for others, which lasts as long as this. Only the first call chooses its number.
  SharedPort& share(std::uint16_t port);
  /// The paths of the trace as its server names them, unless that is reached through ssh.
  Words local_sources();

  Words source;
  Launch launch;
  std::optional<bool> compression;
  bool prints_warnings = true;

 private:
  void pass_to_server(Options& options, const std::string& name, std::string value_name, std::string help);

  std::optional<SharedPort> shared_;
  std::unique_ptr<Connection> connection_;
  std::optional<RemoteTrace> trace_;
};

}  // namespace rankscope::client
