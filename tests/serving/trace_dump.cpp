#include "tests/serving/trace_dump.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/error.h"
#include "proto/rankscope.pb.h"
#include "server/formats/registry.h"

namespace rankscope::testing {
namespace {

Lines all_lines(const TraceDump& dump) {
  Lines lines{fmt::format("{} {} {} {} {}", dump.slot_count.value_or(0), dump.span.begin, dump.span.end,
                          dump.focus.begin, dump.focus.end)};
  for (const auto& [kind, warning] : dump.warnings)
    lines.push_back(fmt::format("{} {} {}", kind, warning.count, warning.message));
  for (const auto& [function, color] : dump.file_colors)
    lines.push_back(fmt::format("{} {}", function, color));
  for (const Records* table :
       {&dump.tracks, &dump.slots, &dump.profile, &dump.arrows, &dump.collectives, &dump.collective_members,
        &dump.counters, &dump.counter_values, &dump.markers}) {
    for (const Record& record : *table) {
      std::string& line = lines.emplace_back();
      for (const auto& [column, value] : record) line += column + '=' + value.text + ' ';
    }
    lines.emplace_back("end of table");
  }
  return lines;
}

}  // namespace

bool can_be_divided(const std::vector<std::string>& paths) {
  if (paths.size() != 1 || !std::filesystem::is_regular_file(paths[0])) return false;
  try {
    const std::unique_ptr<Reader> reader = open_reader(paths, {});
    return reader->part_sizes().size() == 1 && reader->division(0, 3).shares > 1;
  } catch (const Error&) {
    return false;
  }
}

std::string difference(const TraceDump& one, const TraceDump& other) {
  const Lines ours = all_lines(one);
  const Lines theirs = all_lines(other);
  const auto [our, their] = std::ranges::mismatch(ours, theirs);
  return our == ours.end() || their == theirs.end() ? "" : *our + "\nagainst\n" + *their;
}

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
  TraceDump dump = dump_trace(server);
  // The sweeps over damaged files would take three times as long if all were compared.
  constexpr unsigned kAlwaysCompared = 40;
  static unsigned files = 0;
  if (setup.ranks * setup.threads > 1 || setup.script || (++files > kAlwaysCompared && files % 13 != 0) ||
      !can_be_divided(paths))
    return dump;
  ServerSetup divided{
      .ranks = 3, .options = {.read = setup.options.read, .category_rules = setup.options.category_rules}};
  divided.options.stripe_bytes = std::filesystem::file_size(paths[0]) / 7 + 1;
  if (const std::string found = difference(dump, dump_trace(paths, divided)); !found.empty())
    throw std::logic_error("divided, the trace differs:\n" + found);
  return dump;
}

}  // namespace rankscope::testing
