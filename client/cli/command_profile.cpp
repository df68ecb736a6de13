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
    options.flag("--launched", "the GPU time that each function launches, in the window of the launch",
                 launched_);
    options.value("--split-by", "KEY",
                  "with --launched, a row for each value of this attribute, as in 'Input Dims'",
                  [this](const std::string& key) { split_by_ = key; });
    add_pattern(options, "--function", "only these functions", function_);
    add_pattern(options, "--under", "only the time while such a function runs; on a GPU, what it launched",
                under_);
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    if (split_by_ && (!launched_ || split_by_->empty()))
      fail(ErrorCode::bad_request, "--split-by needs --launched, and the key of an attribute");
    pb::Request request;
    if (launched_) {
      const bool is_tree = grouping_ == pb::ProfileRequest::TREE;
      if (!is_tree && grouping_ != pb::ProfileRequest::FUNCTION)
        fail(ErrorCode::bad_request,
             "--launched sums by function; leave out --by, and select with --processes");
      pb::LaunchedProfileRequest& query = *request.mutable_launched_profile();
      query.set_tree(is_tree);
      query.set_split_by(split_by_.value_or(""));
      complete(query, invocation);
    } else {
      pb::ProfileRequest& query = *request.mutable_profile();
      query.set_grouping(grouping_);
      query.set_annotations_apart(invocation.format == Format::table);
      complete(query, invocation);
    }
    invocation.print(request);
  }

 private:
  template <class Query>
  void complete(Query& query, Invocation& invocation) const {
    if (!function_.text().empty()) *query.mutable_function() = function_;
    if (!under_.text().empty()) *query.mutable_under() = under_;
    scope_.apply(query, invocation.info());
    invocation.limit_rows(query);
  }

  Scope scope_;
  pb::ProfileRequest::Grouping grouping_ = pb::ProfileRequest::FUNCTION;
  bool launched_ = false;
  std::optional<std::string> split_by_;
  pb::Pattern function_;
  pb::Pattern under_;
};

}  // namespace

CommandSpec profile_command() {
  return {"profile", "calls, inclusive and exclusive time of each function in a window",
          "rankscope profile run/traces.otf2 --from 10s --to 12s\n"
          "rankscope profile run/traces.otf2 --by process --function MPI_Wait\n"
          "rankscope profile pytorch-logs --launched --split-by 'Input Dims'\n"
          "rankscope profile hpctoolkit-database --tree --under solve --format csv",
          make_command<ProfileCommand>};
}

}  // namespace rankscope::client
