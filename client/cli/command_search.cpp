#include "client/cli/command.h"
#include "client/cli/scope.h"

namespace rankscope::client {
namespace {

class SearchCommand : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--longest", "list the longest calls: 10, or as --limit says",
                 [this] { aim_at(pb::SearchRequest::LONGEST); });
    options.value("--after", "T", "find the first call that begins after this instant", [this](auto& word) {
      aim_at(pb::SearchRequest::NEXT);
      start_.emplace(word);
    });
    options.value("--before", "T", "find the last call that begins before it", [this](auto& word) {
      aim_at(pb::SearchRequest::PREVIOUS);
      start_.emplace(word);
    });
    add_pattern(options, "--function", "the same as the operand", function_);
    scope_.declare(options);
  }

  void take_operands(Words& operands, bool has_source) override {
    if (!take_pattern(operands, has_source, function_))
      fail(ErrorCode::bad_request, "there is nothing to search for; add a pattern: text, =whole or /regex/");
  }

  void run(Invocation& invocation) override {
    constexpr std::uint64_t kLongestCalls = 10;
    pb::Request request;
    pb::SearchRequest& query = *request.mutable_search();
    query.set_goal(goal_);
    *query.mutable_function() = function_;
    scope_.apply(query, invocation.info());
    if (start_) {
      // A place between all that begin at this instant and their neighbours on the side that is searched.
      const std::uint32_t edge = goal_ == pb::SearchRequest::NEXT ? UINT32_MAX : 0;
      query.mutable_from()->set_begin_ns(start_->resolve(invocation.info()));
      query.mutable_from()->set_track(edge);
      query.mutable_from()->set_depth(edge);
    }
    if (goal_ == pb::SearchRequest::FUNCTIONS) invocation.limit_rows(query);
    if (goal_ == pb::SearchRequest::LONGEST) query.set_limit(invocation.limit.value_or(kLongestCalls));
    invocation.print(request);
  }

 private:
  void aim_at(pb::SearchRequest::Goal goal) {
    if (goal_ != pb::SearchRequest::FUNCTIONS) {
      fail(ErrorCode::bad_request, "give only one of --longest, --after and --before");
    }
    goal_ = goal;
  }

  Scope scope_;
  pb::Pattern function_;
  pb::SearchRequest::Goal goal_ = pb::SearchRequest::FUNCTIONS;
  std::optional<Instant> start_;
};

}  // namespace

CommandSpec search_command() {
  return {"search",
          "the functions that match a pattern, their longest calls, or the next one",
          "rankscope search run/traces.otf2 allreduce\n"
          "rankscope search run/traces.otf2 '/^MPI_(Wait|Recv)/' --longest\n"
          "rankscope search run/traces.otf2 =checkpoint --after 30s",
          make_command<SearchCommand>,
          CommandSpec::Kind::query,
          "SOURCE... PATTERN"};
}

}  // namespace rankscope::client
