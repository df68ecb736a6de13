#pragma once

#include "server/formats/chrome/known_leads.h"

namespace rankscope::chrome {

/// The members of an event that we use, as views of its text.
struct Event {
  Json ph, ts, dur, pid, tid, name, cat, args, id, id2, scope, bp, bind_id, flow_in, flow_out, depth;
  Json correlation, xla_correlation;     ///< Of its `args`.
  bool describes_communication = false;  ///< Its `args` have a key that `communication_facts` looks for.

  /// Zero if there is none, or it is not one character.
  char phase() const { return ph.text.size() == 3 && ph.text[0] == '"' ? ph.text[1] : '\0'; }
  bool has_attributes() const { return args.is_object() && *after_space(args.text.data() + 1) != '}'; }
};

/// Not thread-safe.
class EventScanner {
 public:
  /// Fills `event` from the object at `at`. Returns its end, or null if it is not valid JSON.
  const char* scan(const char* at, Event& event);
  JsonScanner& json() { return json_; }

 private:
  JsonScanner json_;
  KnownLeads event_leads_;
  KnownLeads argument_leads_;
};

/// Whether events of some producer begin with this key.
bool is_event_key(std::string_view key);

}  // namespace rankscope::chrome
