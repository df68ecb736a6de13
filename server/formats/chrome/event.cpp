#include "server/formats/chrome/event.h"

namespace rankscope::chrome {
namespace {

/// Null for a key that we do not use. Going by length first lets each comparison be of one word.
[[gnu::always_inline]] inline Json* member_for(Event& event, std::string_view key) {
  switch (key.size()) {
    case 1:
      return key == "s" ? &event.scope : nullptr;
    case 2:
      if (key == "ph") return &event.ph;
      if (key == "ts") return &event.ts;
      if (key == "id") return &event.id;
      return key == "bp" ? &event.bp : nullptr;
    case 3:
      if (key == "pid") return &event.pid;
      if (key == "tid") return &event.tid;
      if (key == "cat") return &event.cat;
      if (key == "dur") return &event.dur;
      return key == "id2" ? &event.id2 : nullptr;
    case 4:
      if (key == "name") return &event.name;
      return key == "args" ? &event.args : nullptr;
    default:
      if (key == "bind_id") return &event.bind_id;
      if (key == "depth") return &event.depth;
      if (key == "flow_in") return &event.flow_in;
      return key == "flow_out" ? &event.flow_out : nullptr;
  }
}

[[gnu::always_inline]] inline void note_argument(Event& event, std::string_view key, Json value) {
  if (key == "correlation") {
    event.correlation = value;
  } else if (key == "correlation_id") {
    event.xla_correlation = value;
  } else if (key == "Collective name" || key == "Process Group Name" || key == "Seq" ||
             key.ends_with(" msg nelems") || key.ends_with(" Rank")) {
    event.describes_communication = true;
  }
}

}  // namespace

[[gnu::flatten]] const char* EventScanner::scan(const char* at, Event& event) {
  // Clearing it as a whole becomes a string instruction, which is slow to start.
  auto& [ph, ts, dur, pid, tid, name, cat, args, id, id2, scope, bp, bind_id, flow_in, flow_out, depth,
         correlation, xla_correlation, describes_communication] = event;
  ph = ts = dur = pid = tid = name = cat = args = id = id2 = scope = bp = bind_id = flow_in = flow_out =
      depth = correlation = xla_correlation = {};
  describes_communication = false;
  const auto note = [&](std::string_view key, Json value) { note_argument(event, key, value); };
  const auto scan_member = [&](std::string_view key, const char* start) {
    Json* const member = member_for(event, key);
    const char* const end = member == &event.args && *start == '{'
                                ? json_.object(start, note, 1, argument_leads_)
                                : json_.member_value(start, 0);
    if (member != nullptr && end != nullptr) *member = {{start, end}};
    return end;
  };
  return json_.members(at, scan_member, event_leads_);
}

bool is_event_key(std::string_view key) {
  Event any;
  return member_for(any, key) != nullptr;
}

}  // namespace rankscope::chrome
