#include "client/cli/command.h"
#include "client/cli/scope.h"

namespace rankscope::client {
namespace {

class GpuCommand : public Command {
 public:
  void declare(Options& options) override {
    options.choice("--by", "a row for each device, or for each device in each iteration (default: device)",
                   by_iteration_, {{"device", false}, {"iteration", true}});
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    constexpr std::uint64_t kCausesForPeople = 6;
    pb::Request request;
    pb::GpuRequest& query = *request.mutable_gpu();
    query.set_by_iteration(by_iteration_);
    scope_.apply(query, invocation.info());
    if (invocation.format == Format::table && !invocation.limit) query.set_limit(kCausesForPeople);
    invocation.print(request);
  }

 private:
  Scope scope_;
  bool by_iteration_ = false;
};

}  // namespace

CommandSpec gpu_command() {
  return {"gpu", "where the time of each GPU goes, and why it idles",
          "rankscope gpu pytorch-logs\n"
          "rankscope gpu pytorch-logs --by iteration --processes 0",
          make_command<GpuCommand>};
}

}  // namespace rankscope::client
