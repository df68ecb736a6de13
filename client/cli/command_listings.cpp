// The commands that list what lies in a window.
#include "client/cli/command.h"
#include "client/cli/scope.h"
#include "common/units.h"

namespace rankscope::client {
namespace {

/// Options go straight into the query, which is the request's field `body`.
template <class Query, Query* (pb::Request::*body)()>
class ListingCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_filters(options, query_);
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    complete(query_);
    scope_.apply(query_, invocation.info());
    invocation.limit_rows(query_);
    invocation.print(request_);
  }

 private:
  virtual void declare_filters(Options& options, Query& query) = 0;
  /// For filters that cannot go straight into it.
  virtual void complete(Query& /*query*/) const {}

  Scope scope_;
  pb::Request request_;
  Query& query_ = *(request_.*body)();
};

class SlotsCommand : public ListingCommand<pb::SlotsRequest, &pb::Request::mutable_slots> {
  void declare_filters(Options& options, pb::SlotsRequest& query) override {
    add_pattern(options, "--function", "only calls of these functions", *query.mutable_function());
    options.value("--depth", "N", "none below this depth; the outermost has 0",
                  [&](auto& word) { query.set_max_depth(parse_number(word, 0, UINT32_MAX)); });
    options.value("--min-length", "T", "none that is shorter, as in 10ms",
                  [&](auto& word) { query.set_min_length_ns(std::max<Time>(0, parse_duration(word))); });
    options.flag("--attributes", "with their attributes and source lines",
                 [&] { query.set_attributes(true); });
  }
};

class MessagesCommand : public ListingCommand<pb::MessagesRequest, &pb::Request::mutable_messages> {
  void declare_filters(Options& options, pb::MessagesRequest& query) override {
    options.flag("--both-ends", "only those whose two ends are selected", [&] { query.set_both_ends(true); });
    options.flag("--flows", "flows instead, such as from a launch to its kernel",
                 [&] { query.add_kinds(pb::FLOW); });
    options.choice("--kind", "only these; wiring is a simulated platform's cables (default: all but flows)",
                   kind_, {{"message", pb::MESSAGE}, {"flow", pb::FLOW}, {"wiring", pb::WIRING}});
  }

  void complete(pb::MessagesRequest& query) const override {
    if (kind_) query.add_kinds(*kind_);
  }

  std::optional<pb::ArrowKind> kind_;
};

class CollectivesCommand : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--members", "a row for each member, with its own times", each_member_);
    options.flag("--summary", "waits and bandwidth for each operation, communicator and size", summary_);
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    if (each_member_ && summary_) fail(ErrorCode::bad_request, "give only one of --members and --summary");
    const auto complete = [&](auto& query) {
      scope_.apply(query, invocation.info());
      invocation.limit_rows(query);
    };
    pb::Request request;
    if (each_member_) request.mutable_collectives()->set_each_member(true);
    summary_ ? complete(*request.mutable_collective_summary()) : complete(*request.mutable_collectives());
    invocation.print(request);
  }

 private:
  Scope scope_;
  bool each_member_ = false;
  bool summary_ = false;
};

class CountersCommand : public ListingCommand<pb::CountersRequest, &pb::Request::mutable_counters> {
  void declare_filters(Options& options, pb::CountersRequest& query) override {
    add_pattern(options, "--name", "only these counters", *query.mutable_name());
    options.flag("--values", "every value, with its rate if the counter accumulates",
                 [&] { query.set_form(pb::CountersRequest::VALUES); });
  }
};

class MarkersCommand : public ListingCommand<pb::MarkersRequest, &pb::Request::mutable_markers> {
  void declare_filters(Options& options, pb::MarkersRequest& query) override {
    add_pattern(options, "--name", "only these markers", *query.mutable_name());
  }
};

}  // namespace

CommandSpec slots_command() {
  return {"slots", "each call, with its depth, begin and end",
          "rankscope slots run/traces.otf2 --tracks 0 --from 1s --to 1.01s\n"
          "rankscope slots trace.json --function nccl --min-length 5ms --format csv",
          make_command<SlotsCommand>};
}

CommandSpec messages_command() {
  return {"messages", "each message, with its two ends, times and size",
          "rankscope messages run/traces.otf2 --from 40% --to 41%\n"
          "rankscope messages run/traces.otf2 --processes 0,1 --both-ends --format csv",
          make_command<MessagesCommand>};
}

CommandSpec collectives_command() {
  return {"collectives", "each collective operation, each member's part in it, or a summary",
          "rankscope collectives run/traces.otf2\n"
          "rankscope collectives pytorch-logs --summary\n"
          "rankscope collectives run/traces.otf2 --members --from 2s --to 2.1s",
          make_command<CollectivesCommand>};
}

CommandSpec counters_command() {
  return {"counters", "a summary of each counter (of its rate a second, if it accumulates), or its values",
          "rankscope counters run/traces.otf2\n"
          "rankscope counters run/traces.otf2 --name PAPI_TOT_CYC --processes 0 --values",
          make_command<CountersCommand>};
}

CommandSpec markers_command() {
  return {"markers", "the instants that a trace marks",
          "rankscope markers trace.json\n"
          "rankscope markers trace.json --name checkpoint --format json",
          make_command<MarkersCommand>};
}

}  // namespace rankscope::client
