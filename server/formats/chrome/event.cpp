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

}  // namespace

[[gnu::flatten]] const char* scan_event(JsonScanner& scanner, const char* at, Event& event) {
  event = {};
  return scanner.object(at, [&](std::string_view key, Json value) {
    if (Json* member = member_for(event, key)) *member = value;
  });
}

bool is_event_key(std::string_view key) {
  Event any;
  return member_for(any, key) != nullptr;
}

}  // namespace rankscope::chrome
