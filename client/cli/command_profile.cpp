#include "client/cli/command.h"
#include "client/cli/scope.h"

namespace rankscope::client {
namespace {

class ProfileCommand : public Command {
 public:
  void declare(Options& options) override {
    options.choice("--by", "what to sum over (default: function)", grouping_,
                   {{"function", pb::ProfileRequest::FUNCTION},
                    {"track", pb::ProfileRequest::TRACK},
                    {"process", pb::ProfileRequest::PROCESS},
                    {"category", pb::ProfileRequest::CATEGORY}});
    options.flag("--tree", "a call tree, costliest child first", [this] {
      if (grouping_ != pb::ProfileRequest::FUNCTION) {
        fail(ErrorCode::bad_request, "a tree sums over the selected tracks; leave out --by");
      }
      grouping_ = pb::ProfileRequest::TREE;
    });
    add_pattern(options, "--function", "only these functions", function_);
    add_pattern(options, "--under", "only the time while such a function runs", under_);
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    pb::Request request;
    pb::ProfileRequest& query = *request.mutable_profile();
    query.set_grouping(grouping_);
    if (!function_.text().empty()) *query.mutable_function() = function_;
    if (!under_.text().empty()) *query.mutable_under() = under_;
    scope_.apply(query, invocation.info());
    invocation.limit_rows(query);
    invocation.print(request);
  }

 private:
  Scope scope_;
  pb::ProfileRequest::Grouping grouping_ = pb::ProfileRequest::FUNCTION;
  pb::Pattern function_;
  pb::Pattern under_;
};

}  // namespace

CommandSpec profile_command() {
  return {"profile", "calls, inclusive and exclusive time of each function in a window",
          "rankscope profile run/traces.otf2 --from 10s --to 12s\n"
          "rankscope profile run/traces.otf2 --by process --function MPI_Wait\n"
          "rankscope profile hpctoolkit-database --tree --under solve --format csv",
          make_command<ProfileCommand>};
}

}  // namespace rankscope::client
