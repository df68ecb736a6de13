#include "server/import/flow_joiner.h"

#include "server/import/event_stage.h"
#include "server/import/halves.h"

namespace rankscope {

void FlowJoiner::end_part() {
  Incidents without_start;
  std::optional<Step> source;
  while (const Step* step = steps_.next()) {
    if (source && source->key != step->key) source.reset();
    if (source && step->does != FlowStep::starts) {
      arrows_.add(Message{lone_end(source->place), lone_end(step->place), step->place.time, 0, kNoTag, kNone,
                          ArrowKind::flow});
    }
    if (step->does == FlowStep::starts || step->does == FlowStep::passes) {
      source = *step;
    } else if (!source) {
      without_start.add({1, step->place.time});
    } else if (step->does == FlowStep::ends) {
      source.reset();
    }
  }
  steps_.clear();
  without_start.report(warnings_, "unmatched_flow", "one end of a flow has no partner and is not drawn");
}

}  // namespace rankscope
