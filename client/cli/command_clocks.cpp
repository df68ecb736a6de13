#include "client/cli/command.h"
#include "client/cli/scope.h"

namespace rankscope::client {
namespace {

class ClocksCommand : public Command {
 public:
  void declare(Options& options) override { scope_.declare_selection(options); }

  void run(Invocation& invocation) override {
    pb::Request request;
    *request.mutable_clocks()->mutable_selection() = scope_.selection();
    invocation.limit_rows(*request.mutable_clocks());
    invocation.print(request);
  }

 private:
  Scope scope_;
};

}  // namespace

CommandSpec clocks_command() {
  return {"clocks", "the offset and drift of each process's clock, which --align-clocks takes away",
          "rankscope clocks app_trace\n"
          "rankscope clocks app_trace --align-clocks",
          make_command<ClocksCommand>};
}

}  // namespace rankscope::client
