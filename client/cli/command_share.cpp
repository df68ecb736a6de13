// For the Python package, whose batch then also serves the viewer and other clients until it ends.

#include "client/cli/command.h"
#include "client/output/table_maker.h"

namespace rankscope::client {
namespace {

class ShareCommand : public Command {
 public:
  void declare(Options& options) override {
    options.number("--port", "the local port (default: a free one)", port_, 0, UINT16_MAX);
    options.text("--connection-file", "FILE", "where to write one", file_);
    options.flag("--ticket", "also give an address that leads to the viewer once, and holds no token",
                 with_ticket_);
  }

  void take_operands(Words& /*operands*/, bool has_source) override {
    if (has_source) fail(ErrorCode::bad_request, "share is only for batches; use `rankscope serve`");
  }

  void run(Invocation& invocation) override {
    SharedPort& shared = invocation.access.share(port_);
    if (port_ != 0 && port_ != shared.endpoint().port) {
      fail(ErrorCode::bad_request, "this trace is served on port {} already; leave the port out",
           shared.endpoint().port);
    }
    if (!file_.empty()) shared.publish(file_, invocation.access.source);
    auto record = TableMaker::record();
    record.text("url", shared.endpoint().url);
    if (with_ticket_) record.text("ticket", shared.issue_ticket());
    invocation.print(record.table());
  }

 private:
  std::uint32_t port_ = 0;
  std::string file_;
  bool with_ticket_ = false;
};

}  // namespace

CommandSpec share_command() {
  return {"share", "", "echo 'share --ticket' | rankscope batch run/traces.otf2", make_command<ShareCommand>};
}

}  // namespace rankscope::client
