#include "tests/serving/trace_dump.h"

#include "proto/rankscope.pb.h"

namespace rankscope::testing {

TraceDump dump_trace(LocalServer& server) {
  TraceDump dump;
  pb::Request request;
  request.mutable_info();
  const pb::Info info = server.ask(request).at(0).info();
  dump.format = info.format();
  if (info.has_slots()) dump.slot_count = info.slots();
  dump.span = {info.begin_ns(), info.end_ns()};
  dump.focus = {info.focus_begin_ns(), info.focus_end_ns()};
  for (const pb::Warning& warning : info.warnings())
    dump.warnings[warning.kind()] = {warning.kind(), warning.count(), warning.message()};

  request.mutable_contexts()->set_all(true);
  for (const pb::Reply& reply : server.ask(request)) {
    for (const pb::Function& function : reply.contexts().functions()) {
      if (function.has_file_color()) dump.file_colors[function.name()] = function.file_color();
    }
  }
  request.mutable_tracks();
  dump.tracks = server.table(request);
  request.mutable_profile();
  dump.profile = server.table(request);
  request.mutable_slots()->set_attributes(true);
  dump.slots = server.table(request);
  for (const pb::ArrowKind kind : {pb::MESSAGE, pb::FLOW, pb::WIRING})
    request.mutable_messages()->add_kinds(kind);
  dump.arrows = server.table(request);
  request.mutable_collectives();
  dump.collectives = server.table(request);
  request.mutable_collectives()->set_each_member(true);
  dump.collective_members = server.table(request);
  request.mutable_counters();
  dump.counters = server.table(request);
  request.mutable_counters()->set_form(pb::CountersRequest::VALUES);
  dump.counter_values = server.table(request);
  request.mutable_markers();
  dump.markers = server.table(request);
  return dump;
}

TraceDump dump_trace(const std::vector<std::string>& paths, const ServerSetup& setup) {
  LocalServer server(paths, setup);
  return dump_trace(server);
}

}  // namespace rankscope::testing
