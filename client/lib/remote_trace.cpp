#include "client/lib/remote_trace.h"

namespace rankscope::client {
namespace {

/// Up to this many, fetching the whole tree once is cheaper than looking through every frame for gaps.
constexpr std::uint32_t kFewContexts = 1 << 16;
constexpr int kContextsPerRequest = 1 << 18;

}  // namespace

const pb::Info& RemoteTrace::info(Accept accept) {
  if (info_ && accept >= (info_->preview()       ? Accept::preview
                          : info_->provisional() ? Accept::provisional
                                                 : Accept::exact))
    return *info_;
  if (info_ && info_->preview()) {
    contexts_ = {};
    has_all_contexts_ = false;
  }
  pb::Request request;
  request.set_preview(accept == Accept::preview);
  request.mutable_info()->set_allow_provisional(accept != Accept::exact);
  connection_.ask(request, [&](const pb::Reply& reply) {
    if (reply.has_info()) info_ = reply.info();
  });
  if (!info_) fail_protocol("it does not describe the trace");
  for (const pb::Warning& warning : info_->warnings()) {
    if (warning.severity() != pb::Warning::NOTE && warned_.insert(warning.kind()).second)
      on_warning_(warning);
  }
  return *info_;
}

pb::Info RemoteTrace::baseline_info() {
  pb::Request request;
  request.set_baseline(true);
  request.mutable_info();
  pb::Info info;
  connection_.ask(request, [&](const pb::Reply& reply) {
    if (reply.has_info()) info = reply.info();
  });
  return info;
}

void RemoteTrace::tables(const pb::Request& request, const std::function<void(const pb::Table&)>& on_table) {
  connection_.ask(request, [&](const pb::Reply& reply) {
    if (reply.has_table()) on_table(reply.table());
  });
}

const Frame& RemoteTrace::frame(pb::FrameRequest request, Accept accept) {
  request.set_allow_provisional(accept != Accept::exact);
  pb::Request envelope;
  envelope.set_preview(info(accept).preview());
  *envelope.mutable_frame() = request;
  bool started = false;
  const auto on_header = [&](const pb::Reply& reply) {
    if (!reply.has_frame()) return;
    frame_.start(request, reply.frame());
    started = true;
  };
  const auto on_rows = [&](std::string_view batch) {
    if (!started) fail_protocol("rows come before their frame");
    frame_.add(batch);
  };
  const std::uint64_t bytes = connection_.ask(envelope, on_header, on_rows);
  if (!started) fail_protocol("it holds no frame");
  frame_.finish(bytes);
  if (!has_all_contexts_) fetch_contexts(accept);
  return frame_;
}

void RemoteTrace::fetch_contexts(Accept accept) {
  pb::Request request;
  pb::ContextsRequest& wanted = *request.mutable_contexts();
  wanted.set_allow_provisional(accept != Accept::exact);
  request.set_preview(info(accept).preview());
  const auto fetch = [&] {
    connection_.ask(request, [&](const pb::Reply& reply) { contexts_.add(reply.contexts()); });
    wanted.clear_ids();
  };
  if (info(accept).contexts() <= kFewContexts) {
    wanted.set_all(true);
    fetch();
    has_all_contexts_ = true;
    return;
  }
  for (const std::uint32_t context : contexts_in(frame_)) {
    if (!contexts_.has(context)) wanted.add_ids(context);
    if (wanted.ids().size() == kContextsPerRequest) fetch();
  }
  if (!wanted.ids().empty()) fetch();
}

}  // namespace rankscope::client
