#include "client/cli/command.h"
#include "client/cli/scope.h"
#include "client/lib/status_line.h"

namespace rankscope::client {
namespace {

class CriticalPathCommand : public Command {
 public:
  void declare(Options& options) override {
    options.number("--columns",
                   "list the path itself too, in at most this many pieces (default: 1000; none in a table)",
                   columns_);
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    constexpr std::uint64_t kRowsForPeople = 15;
    constexpr std::uint32_t kColumnsForPrograms = 1000;
    const pb::Info& info = invocation.info();
    const bool for_people = invocation.format == Format::table;
    pb::Request request;
    pb::CriticalPathRequest& query = *request.mutable_critical_path();
    query.set_columns(columns_.value_or(for_people ? 0 : kColumnsForPrograms));
    query.set_limit(invocation.limit.value_or(for_people ? kRowsForPeople : Invocation::kNoLimit));
    invocation.limit = Invocation::kNoLimit;  // The line is never cut short.
    scope_.apply(query, info);
    if (info.processes() > 1 && info.messages() + info.collectives() == 0)
      status_line().remark(
          "the trace has no messages or collectives, so the path stays on the process that ends last");
    invocation.print(request);
  }

 private:
  Scope scope_;
  std::optional<std::uint32_t> columns_;
};

}  // namespace

CommandSpec critical_path_command() {
  return {"critical-path", "the functions and processes that decide how long the run takes",
          "rankscope critical-path run/traces.otf2\n"
          "rankscope critical-path run/traces.otf2 --from 10s --to 11s --columns 50",
          make_command<CriticalPathCommand>};
}

}  // namespace rankscope::client
