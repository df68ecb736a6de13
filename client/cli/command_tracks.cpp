// tracks and stack, which have a row for each track.
#include "client/cli/command.h"
#include "client/cli/scope.h"

namespace rankscope::client {
namespace {

class TracksCommand : public Command {
 public:
  void declare(Options& options) override {
    options.choice("--by", "one row for each track, process or host", grouping_,
                   {{"track", pb::TracksRequest::TRACK},
                    {"process", pb::TracksRequest::PROCESS},
                    {"host", pb::TracksRequest::HOST}});
    scope_.declare_selection(options);
    scope_.declare_order(options);
  }

  void run(Invocation& invocation) override {
    pb::Request request;
    pb::TracksRequest& query = *request.mutable_tracks();
    query.set_grouping(grouping_);
    *query.mutable_selection() = scope_.selection();
    // The server groups neighbours, and ranks are often dealt to hosts in turn.
    if (grouping_ == pb::TracksRequest::HOST && query.selection().order() == pb::Selection::NATURAL) {
      query.mutable_selection()->set_order(pb::Selection::HOST);
    }
    invocation.limit_rows(query);
    invocation.print(request);
  }

 private:
  Scope scope_;
  pb::TracksRequest::Grouping grouping_ = pb::TracksRequest::TRACK;
};

class StackCommand : public Command {
 public:
  void declare(Options& options) override {
    add_instant(options, "--at", "the instant: 1.5s, 250ms, 10us, 7ns or 40%", at_).required = true;
    scope_.declare_selection(options);
  }

  void run(Invocation& invocation) override {
    pb::Request request;
    pb::StackRequest& query = *request.mutable_stack();
    query.set_at_ns(at_->resolve(invocation.info()));
    *query.mutable_selection() = scope_.selection();
    invocation.limit_rows(query);
    invocation.print(request);
  }

 private:
  Scope scope_;
  std::optional<Instant> at_;
};

}  // namespace

CommandSpec tracks_command() {
  return {"tracks", "the threads, GPU streams and ranks, with their hosts and waiting times",
          "rankscope tracks run/traces.otf2 --sort least-waiting --limit 10\n"
          "rankscope tracks run/traces.otf2 --by host",
          make_command<TracksCommand>};
}

CommandSpec stack_command() {
  return {"stack", "each track's call stack at one instant",
          "rankscope stack run/traces.otf2 --at 12.5s\n"
          "rankscope stack hpctoolkit-database --at 50% --processes 0-3 --format json",
          make_command<StackCommand>};
}

}  // namespace rankscope::client
