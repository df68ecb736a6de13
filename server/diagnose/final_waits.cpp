#include "server/diagnose/final_waits.h"

#include <numeric>

#include "server/diagnose/causes.h"
#include "server/diagnose/wait_tracer.h"

namespace rankscope {
namespace {

/// So many of the waits are followed, at most.
constexpr Time kFollowedWaits = 1 << 10;

/// The call of `function` after which a track communicates no more.
std::optional<Interval> final_call(Inquiry& inquiry, TrackId track, FunctionId function) {
  // A program may still tidy up afterwards.
  constexpr int kMostStretches = 256;
  Time time = inquiry.trace.layout(track).end;
  for (int seen = 0; seen < kMostStretches && time > inquiry.trace.layout(track).begin; ++seen) {
    const Stretch stretch = inquiry.reader.stretch_at(track, time - 1);
    const Role role = inquiry.tree.role(stretch.context, Side::host);
    if (role == Role::startup || involves_other_processes(role)) {
      if (inquiry.tree.role_function(stretch.context) != function) break;
      return call_around(inquiry, track, time - 1);
    }
    time = stretch.time.begin;
  }
  return std::nullopt;
}

}  // namespace

FinalWaits follow_final_waits(Query& query, const Question& question, const Account& account,
                              FunctionId function) {
  const Trace& trace = query.trace();
  const ProcessClocks& clocks = question.clocks;
  if ((trace.messages().empty() && trace.collectives().empty()) || !are_waits_usable(trace, clocks) ||
      !question.subject.time.under.is_all())
    return {};
  Investigation at(trace, question, [&query] { query.executor().check(); });
  std::vector<Interval> calls;
  std::pair<Time, std::size_t> last(-kTimeLimit, 0);
  for (const ProcessAccount& process : account.processes) {
    const std::optional<Interval> call = final_call(at.inquiry, process.main, function);
    if (!call || process.runs_kernels) return {};
    last = std::max(last, {clocks.corrected(process.process, call->begin), calls.size()});
    calls.push_back(*call);
  }

  const ProcessAccount& culprit = account.processes[last.second];
  const Interval awaited = calls[last.second];
  FinalWaits found;
  std::vector<Dependency> dependencies;
  for (std::size_t place = 0; place < calls.size(); ++place) {
    const ProcessAccount& waiter = account.processes[place];
    const Interval call = calls[place];
    const Time arrival = clocks.convert(culprit.process, waiter.process, awaited.begin);
    // One that left well before the last came did not wait for it. Clocks may be a little apart.
    const bool has_waited = arrival - call.end <= call.length() / 10;
    const Interval wait{call.begin, has_waited ? std::clamp(arrival, call.begin, call.end) : call.begin};
    found.waits.push_back(overlap_of(wait, question.window_of(waiter.process)).length() / waiter.width);
    dependencies.push_back({.call = call,
                            .wait = wait,
                            .partner_call = awaited,
                            .track = waiter.main,
                            .partner = culprit.main,
                            .function = function,
                            .kind = Dependency::Kind::collective});
  }
  const std::uint32_t slice = question.slice_at(awaited.begin);
  WaitTracer tracer(at, std::accumulate(found.waits.begin(), found.waits.end(), Time{0}) / kFollowedWaits,
                    slice - std::min(slice, kSlicesBack), found.delays);
  for (std::size_t place = 0; place < calls.size(); ++place)
    tracer.add(dependencies[place], found.waits[place]);
  tracer.finish();
  return found;
}

}  // namespace rankscope
