#include "client/cli/access.h"

#include "client/lib/status_line.h"

namespace rankscope::client {

void Access::declare(Options& options) {
  options.begin_group("Starting and reaching the server");
  options.number("-n", "serve the trace with this many ranks, under mpirun", launch.ranks, 1, 1 << 20);
  options.text("--launcher", "COMMAND", "start the server through this, as in 'srun -n 64'", launch.launcher);
  options.text("--remote-command", "COMMAND", "how to run rankscope on HOST (default: rankscope)",
               launch.remote_command);
  options.choice("--compression", "of answers (default: on, unless the server is private and local)",
                 compression, {{"on", true}, {"off", false}});
  pass_to_server(options, "--threads", "N", "threads of each rank");
  pass_to_server(options, "--cache-dir", "DIR", "where imported traces and indexes are kept");
  pass_to_server(options, "--memory", "SIZE", "what a rank may use for importing, as in 2G");
  pass_to_server(options, "--time-unit", "UNIT", "of the trace's timestamps, if it does not say");
  pass_to_server(options, "--categories", "FILE", "more rules that give functions their categories");
  pass_to_server(options, "--baseline", "TRACE", "a trace to compare with; repeat it for several files");
  options.flag("--align-clocks", "repair the offset and drift of each process's clock",
               [this] { launch.server_options.emplace_back("--align-clocks"); });
}

void Access::pass_to_server(Options& options, const std::string& name, std::string value_name,
                            std::string help) {
  const auto pass = [this, name](const std::string& word) {
    if (word.empty()) fail(ErrorCode::bad_request, "its value is empty; give one, or leave the option out");
    launch.server_options.push_back(name + "=" + word);
  };
  options.value(name, std::move(value_name), std::move(help), pass).repeatable = name == "--baseline";
}

Connection& Access::connection() {
  if (!connection_)
    connection_ = std::make_unique<Connection>(open_link(parse_source(source), launch), compression);
  return *connection_;
}

RemoteTrace& Access::trace() {
  const auto warn = [this](const pb::Warning& warning) {
    if (prints_warnings) status_line().warn(warning.message(), warning.count());
  };
  if (!trace_) trace_.emplace(connection(), warn);
  return *trace_;
}

SharedPort& Access::share(std::uint16_t port) {
  if (shared_) return *shared_;
  connection();
  const Endpoint& endpoint = shared_.emplace(connection_, port).endpoint();
  trace_.reset();
  prints_warnings = false;  // They have been printed.
  connection_ = std::make_unique<Connection>(Link{dial(endpoint), endpoint}, false);
  return *shared_;
}

Words Access::local_sources() {
  if (!parse_source(source).machine.empty()) return {};
  const auto& paths = trace().info(Accept::provisional).sources();
  return {paths.begin(), paths.end()};
}

}  // namespace rankscope::client
