#include "client/lib/link.h"

#include <array>

#include "client/lib/child.h"
#include "client/lib/programs.h"
#include "client/lib/status_line.h"
#include "client/lib/wire.h"
#include "common/stdio_marker.h"
#include "common/system.h"

namespace rankscope::client {
namespace {

using namespace std::chrono_literals;

/// How long a program that has lost its connection gets to say why.
constexpr auto kTimeForLastWords = 2s;

/// A socket to a server that is ours alone.
class PrivateServerStream : public Stream {
 public:
  PrivateServerStream(std::unique_ptr<Child> server, std::unique_ptr<Stream> socket)
      : Stream(socket->read_descriptor(), socket->write_descriptor()),
        server_(std::move(server)),
        socket_(std::move(socket)) {}

  Error why_closed() override {
    return server_->end(kTimeForLastWords) != 0 ? server_->failure() : socket_->why_closed();
  }

 private:
  std::unique_ptr<Child> server_;
  std::unique_ptr<Stream> socket_;
};

/// The standard input and output of ssh or of a launcher.
class PipedStream : public Stream {
 public:
  explicit PipedStream(std::unique_ptr<Child> child, std::string machine)
      : Stream(child->output(), child->input()), child_(std::move(child)), machine_(std::move(machine)) {}

  ~PipedStream() override {
    // A launcher whose job is still queued does not read its stdin.
    if (!started_ && machine_.empty()) child_->end(0s);
  }

  /// Skips what comes before the marker. The server then says nothing until it has had a Hello.
  void await_marker(const std::string& activity) {
    std::string recent;
    const auto began = Clock::now();
    for (bool told = status_line().on_terminal(); recent.find(kStdioMarker) == std::string::npos;) {
      if (recent.size() > kStdioMarker.size()) recent.erase(0, recent.size() - kStdioMarker.size());
      wait_for_any({{read_descriptor(), POLLIN, 0}}, Clock::now() + 250ms);
      std::array<char, 4096> buffer{};
      const auto count = read(buffer);
      if (!count) throw why_closed();
      recent.append(buffer.data(), *count);
      if (activity.empty()) continue;
      status_line().show(activity, -1);
      if (Clock::now() - began > 2s && !std::exchange(told, true)) status_line().remark(activity);
    }
    status_line().clear();
    if (recent.find(kStdioMarker) != recent.rfind(kStdioMarker)) throw separate_servers();
    started_ = true;
  }

  Error why_closed() override {
    const int status = child_->end(kTimeForLastWords);
    throw_if_interrupted();
    if (child_->gave_a_reason()) return child_->failure();
    return {ErrorCode::unavailable, machine_.empty() ? launcher_failure() : ssh_failure(status)};
  }

 private:
  std::string launcher_failure() const {
    return fmt::format("{} ({}); {}", started_ ? "the server's job has ended" : "the server did not start",
                       child_->failure().what(), started_ ? "check its time limit" : "check --launcher");
  }

  std::string ssh_failure(int status) const {
    constexpr int kSshItselfFailed = 255;
    const std::string cause = child_->failure().what();
    if (started_) return fmt::format("the connection to {} has ended ({}); connect again", machine_, cause);
    if (status == kSshItselfFailed) {
      return fmt::format("cannot log in to {0} ({1}); check that `ssh {0}` works", machine_, cause);
    }
    return fmt::format("cannot run rankscope on {} ({}); give its path there with --remote-command", machine_,
                       cause);
  }

  std::unique_ptr<Child> child_;
  std::string machine_;  // Empty for a launcher.
  bool started_ = false;
};

Link link_through(Program program, const std::string& machine, const std::string& activity) {
  program.on_remark = [](const std::string& line) { status_line().remark(line); };
  auto stream = std::make_unique<PipedStream>(std::make_unique<Child>(std::move(program)), machine);
  stream->await_marker(activity);
  return {std::move(stream)};
}

Link link_to_private_server(const TraceAddress& source, const Launch& launch) {
  const TemporaryFolder folder;
  const auto file = folder.path() / "connection.json";
  auto server = std::make_unique<Child>(private_server_program(source, launch, file));
  try {
    while (!std::filesystem::exists(file)) {
      if (server->wait(1ms)) fail(ErrorCode::unavailable, "the server ended before it was up");
      throw_if_interrupted();
    }
    const Endpoint endpoint = read_connection_file(file);
    auto socket = dial(endpoint);
    return {std::make_unique<PrivateServerStream>(std::move(server), std::move(socket)), endpoint, true};
  } catch (const Error&) {
    if (server->end(kTimeForLastWords) != 0) throw server->failure();
    throw;
  }
}

Endpoint find_endpoint(const TraceAddress& source) {
  if (source.kind == TraceAddress::Kind::connection_file) return read_connection_file(source.names[0]);
  Endpoint endpoint = parse_address(source.names[0]).value();
  endpoint.token = environment("RANKSCOPE_TOKEN");
  endpoint.certificate_sha256 = environment("RANKSCOPE_CERTIFICATE_SHA256");
  if (endpoint.token.empty()) {
    fail(ErrorCode::denied,
         "the server at {} needs its token; set RANKSCOPE_TOKEN, or name its connection file "
         "as @FILE",
         endpoint.address());
  }
  return endpoint;
}

void check_launch(const TraceAddress& source, const Launch& launch) {
  if (launch.ranks > 0 && !launch.launcher.empty()) {
    fail(ErrorCode::bad_request,
         "-n and --launcher exclude each other; give the launcher the number of ranks");
  }
  if (source.kind == TraceAddress::Kind::traces) return;
  std::string option = launch.ranks > 0 ? "-n" : launch.launcher.empty() ? "" : "--launcher";
  for (const std::string& word : launch.server_options) option = word.substr(0, word.find('='));
  if (!option.empty()) {
    fail(ErrorCode::bad_request,
         "{} cannot change a server that is already running; leave it out, or name a trace", option);
  }
}

}  // namespace

Link open_link(const TraceAddress& source, const Launch& launch) {
  check_launch(source, launch);
  // The far side tells of its own wait. Ours would overwrite the prompts of ssh.
  if (!source.machine.empty()) return link_through(ssh_program(source, launch), source.machine, "");
  if (source.kind != TraceAddress::Kind::traces) {
    const Endpoint endpoint = find_endpoint(source);
    return {dial(endpoint), endpoint};
  }
  if (launch.launcher.empty()) return link_to_private_server(source, launch);
  return link_through(launcher_program(source, launch), "",
                      fmt::format("waiting for the job to start; it may be queued: {}", launch.launcher));
}

std::string run_server_tool(const Words& arguments) {
  Child tool(server_tool_program(arguments));
  Stream stream(tool.output(), tool.input());
  std::string printed;
  std::array<char, 4096> buffer{};
  while (const auto count = stream.read(buffer)) {
    printed.append(buffer.data(), *count);
    wait_for_any({{tool.output(), POLLIN, 0}});
  }
  if (tool.end(kTimeForLastWords) != 0) throw tool.failure();
  return printed;
}

}  // namespace rankscope::client
