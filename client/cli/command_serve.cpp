// serve and view, which keep a source open on a local port; bridge, their far end under ssh; and keep-port,
// which holds the port after them.

#include <termios.h>
#include <unistd.h>

#include "client/cli/command.h"
#include "client/keeper/keeper.h"
#include "client/lib/browser.h"
#include "client/lib/posix.h"
#include "client/lib/status_line.h"
#include "client/relay/bridge.h"
#include "client/relay/local_port.h"
#include "client/relay/ticket.h"
#include "common/system.h"

namespace rankscope::client {
namespace {

class ServeCommand : public Command {
 public:
  void declare(Options& options) override {
    options.value("--port", "N", "the local port; 0 is any (default: the one kept from last time, or any)",
                  [this](const std::string& word) { port_ = parse_number(word, 0, UINT16_MAX); });
    options.text("--connection-file", "FILE", "where to write it (default: in a private folder)", file_);
  }

  void run(Invocation& invocation) override {
    Access& access = invocation.access;
    access.launch.port = port_;
    const TemporaryFolder folder;
    if (file_.empty()) file_ = folder.path() / "connection.json";
    const Destination place =
        ConnectionFile::destination(file_, access.source);  // Before any wait in a queue.
    invocation.trace().info(Accept::preview);
    std::optional<ConnectionFile> published;
    const auto on_listening = [&](const Endpoint& endpoint) {
      published.emplace(place, endpoint);
      announce(endpoint, invocation.out);
      show_viewer(endpoint);
    };
    try {
      const Link& link = access.connection().link();
      if (!link.is_private_and_local) {
        LocalPort port(access.connection(), access.source, port_);
        on_listening(port.endpoint());
        return port.run();
      }
      on_listening(*link.endpoint);
      await_farewell(access.connection().wire());
    } catch (const Interrupted&) {
      forget_interrupt();  // It is the usual way to end.
    }
  }

 private:
  virtual void show_viewer(const Endpoint& /*endpoint*/) {}

  /// Only a terminal is shown the token: under a launcher, only the controlling one.
  void announce(const Endpoint& endpoint, Output& out) const {
    const std::string viewer =
        out.terminal_width() > 0 && (!may_have_false_terminal() || tcgetsid(STDOUT_FILENO) >= 0)
            ? endpoint.url
            : fmt::format("http://{}/ (with its token: \"url\" in {})", endpoint.address(), file_);
    out.write(fmt::format("Viewer:   {}\nQueries:  rankscope info {}\nCtrl-C ends it.\n", viewer,
                          quote_word("@" + file_)));
    out.flush();
  }

  /// Returns when the server says that it was stopped; throws if it just dies.
  static void await_farewell(Wire& wire) {
    while (open_envelope(wire.receive().value()).id != 0) continue;
  }

  std::optional<std::uint16_t> port_;
  std::string file_;
};

class ViewCommand : public ServeCommand {
 public:
  void declare(Options& options) override {
    ServeCommand::declare(options);
    options.flag("--no-browser", "only print the address", without_browser_);
  }

 private:
  void show_viewer(const Endpoint& endpoint) override {
    if (without_browser_) return;
    if (open_in_browser(ticket_.emplace(endpoint.url).url())) return;
    ticket_.reset();
    status_line().remark(fmt::format(
        "No browser can be opened here. From another machine, tunnel first: ssh -L {0}:127.0.0.1:{0} HOST",
        endpoint.port));
  }

  bool without_browser_ = false;
  std::optional<Ticket> ticket_;
};

class BridgeCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("--join", "FILE", "the connection file of a running server", file_);
    options.text("--output", "STORE", "the store to import into", store_);
  }

  void run(Invocation& invocation) override {
    Access& access = invocation.access;
    if (!store_.empty()) access.launch.server_options.push_back("--output=" + store_);
    const TraceAddress source = file_.empty()
                                    ? parse_source(access.source)
                                    : TraceAddress{TraceAddress::Kind::connection_file, "", {file_}};
    bridge_standard_streams([&] { return open_link(source, access.launch); });
  }

 private:
  std::string file_;
  std::string store_;
};

class KeepPortCommand : public Command {
 public:
  void run(Invocation& /*invocation*/) override { keep_port(); }
};

}  // namespace

CommandSpec view_command() {
  return {"view", "open the trace in a browser",
          "rankscope view run/traces.otf2\n"
          "rankscope view me@login:/scratch/run42 --launcher 'srun -n 64 -t 30'\n"
          "ssh -t -L 8400:127.0.0.1:8400 login rankscope view /scratch/run42 --port 8400",
          make_command<ViewCommand>, CommandSpec::Kind::session};
}

CommandSpec serve_command() {
  return {"serve", "keep a source open for other commands, which name it as @FILE",
          "rankscope serve login:/scratch/run42 --launcher 'srun -n 64' --connection-file run42.json &\n"
          "rankscope profile @run42.json\n"
          "rankscope stop @run42.json",
          make_command<ServeCommand>, CommandSpec::Kind::session};
}

CommandSpec bridge_command() {
  return {"bridge", "", "ssh login rankscope bridge /scratch/run42", make_command<BridgeCommand>,
          CommandSpec::Kind::session};
}

CommandSpec keep_port_command() {
  return {"keep-port", "", "rankscope keep-port", make_command<KeepPortCommand>, CommandSpec::Kind::session,
          ""};
}

}  // namespace rankscope::client
