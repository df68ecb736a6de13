#include "server/import/launch_joiner.h"

#include "server/import/event_stage.h"

namespace rankscope {

void LaunchJoiner::add(const End& end) {
  // PyTorch follows each call and kernel with a flow event, which adds at most a label.
  if (latest_ && end.is_bare && !latest_->is_bare && end.correlation == latest_->correlation &&
      end.is_work == latest_->is_work) {
    latest_->label = std::min(latest_->label, end.label);
    return;
  }
  if (latest_) ends_.add(*latest_);
  latest_ = end;
}

[[gnu::flatten]] void LaunchJoiner::end_part() {
  if (latest_) ends_.add(*std::exchange(latest_, std::nullopt));
  Incidents half_flows;
  Incidents ambiguous;
  Incidents without_work;
  Incidents last_without_work;  // The recording may only have ended before their kernels ran.
  bool any_has_work = false;
  const auto end_process = [&] {
    const Incidents last = std::exchange(last_without_work, {});
    if (!std::exchange(any_has_work, false)) without_work.add(last);
  };
  std::uint64_t process = 0;
  for (const End* next = ends_.next(); next != nullptr;) {
    End call = *next;
    if (const std::uint64_t own = call.correlation >> TraceSink::kCorrelationBits;
        std::exchange(process, own) != own)
      end_process();
    bool is_shared = false;
    const auto is_current = [&] { return next != nullptr && next->correlation == call.correlation; };
    // Of nested calls with one id, the outermost comes first.
    for (; is_current() && !next->is_work; next = ends_.next()) {
      call.label = std::min(call.label, next->label);
      is_shared = is_shared || (next->is_bare == call.is_bare && next->end.track != call.end.track);
    }
    bool has_work = false;
    for (bool has_calls = false; is_current(); next = ends_.next()) {
      has_calls = has_calls || !next->is_bare;
      if (next->is_bare && (has_calls || (!call.is_work && next->end.track == call.end.track))) continue;
      has_work = true;
      if (call.is_work) {
        if (next->is_bare) half_flows.add({1, next->end.time});
      } else if (is_shared) {
        ambiguous.add({1, next->end.time});
      } else {
        arrows_.add(Message{call.end, next->end, next->end.time, 0, kNoTag, call.label, ArrowKind::launch});
      }
    }
    any_has_work = any_has_work || has_work;
    if (has_work) without_work.add(std::exchange(last_without_work, {}));
    if (!has_work && call.expects_work) last_without_work.add({1, call.end.time});
    if (!has_work && call.is_bare) half_flows.add({1, call.end.time});
  }
  ends_.clear();
  end_process();
  half_flows.report(warnings_, "unmatched_flow", "one end of a flow has no partner and is not drawn");
  ambiguous.report(warnings_, "unmatched_kernel",
                   "GPU work is joined to no launch, since calls of several threads have its correlation id");
  without_work.report(
      warnings_, "launch_without_work",
      "a launch has no recorded kernel, so GPU work is missing and the GPU may only look idle");
}

}  // namespace rankscope
