#include "client/cli/command.h"

namespace rankscope::client {
namespace {

class StopCommand : public Command {
 public:
  void run(Invocation& invocation) override {
    if (parse_source(invocation.access.source).kind == TraceAddress::Kind::traces) {
      fail(ErrorCode::bad_request, "stop takes a running server, not a trace; name it as @FILE or HOST:PORT");
    }
    pb::Request request;
    request.mutable_stop();
    Connection& connection = invocation.access.connection();
    connection.ask(request, [](const pb::Reply&) {});
    await_close(connection.wire());
  }

 private:
  /// So that a script can start the next server on the same port at once.
  static void await_close(Wire& wire) {
    const auto deadline = Clock::now() + std::chrono::seconds(5);
    try {
      while (wire.receive(deadline)) continue;
    } catch (const Error&) {
      return;  // It has closed.
    }
  }
};

}  // namespace

CommandSpec stop_command() {
  return {"stop", "end a running server",
          "rankscope stop @server.json\n"
          "rankscope stop login:@/scratch/me/server.json",
          make_command<StopCommand>, CommandSpec::Kind::session};
}

}  // namespace rankscope::client
