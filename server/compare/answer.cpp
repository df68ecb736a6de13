#include "server/compare/answer.h"

#include <cmath>
#include <map>
#include <set>

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/intervals.h"
#include "proto/experiments.pb.h"
#include "server/launched/launch_tree.h"
#include "server/query/profile_rows.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

struct FunctionCost {
  std::optional<std::uint64_t> calls = 0;
  Time inclusive = 0;
  Time exclusive = 0;
  std::string_view category;
  FunctionId id = kNone;

  bool is_annotation() const { return category == kAnnotationCategory; }
};

/// One side of a comparison. Its names belong to a trace or to the request.
struct RunProfile {
  std::uint32_t processes = 0;
  Time elapsed = 0;
  Time active = 0;
  bool has_calls = true;
  std::map<std::string_view, FunctionCost> functions;

  FunctionCost cost_of(std::string_view name) const {
    const auto found = functions.find(name);
    if (found != functions.end()) return found->second;
    return {.calls = has_calls ? std::optional<std::uint64_t>(0) : std::nullopt};
  }
};

/// From the first step of these tracks to their last, within the window and without absurd timestamps.
Time elapsed_time(const Trace& trace, const std::vector<TrackId>& tracks, Interval window) {
  Interval span = kEmptyHull;
  for (const TrackId track : tracks)
    span = hull_of(span, {trace.layout(track).begin, trace.layout(track).end});
  return overlap_of(overlap_of(span, window), trace.manifest().focus).length();
}

/// A name that is work on the host and a range on a GPU counts only as that work.
void add_own_times(RunProfile& run, const Trace& trace, std::span<const ProfileRow> rows) {
  for (const ProfileRow& row : rows) {
    const ProfileEntry whole = row.whole();
    if (!row.is_annotation) run.active = checked_sum(run.active, whole.exclusive);
    run.functions.try_emplace(
        trace.function_name(row.id),
        FunctionCost{only_if(run.has_calls, whole.calls), whole.inclusive, whole.exclusive,
                     row.is_annotation ? kAnnotationCategory : category_name(trace.category(row.id)),
                     row.id});
  }
}

void add_launched_times(RunProfile& run, const Trace& trace, const LaunchTree& launched) {
  run.has_calls = true;
  for (const auto& [function, value, cost] : launched.by_function()) {
    run.active = checked_sum(run.active, cost.exclusive);
    if (function == kNone) continue;
    run.functions[trace.function_name(function)] = {cost.launches, cost.inclusive, cost.exclusive,
                                                    category_name(trace.category(function)), function};
  }
}

RunProfile measure_run(Executor& executor, const ServedTrace& served, const pb::CompareRequest& request,
                       const pb::Window& window, const pb::Selection& selection) {
  const Trace& trace = *served.trace;
  const TimeScope scope{window_of(window), FunctionSet(trace, request.under(), executor)};
  if (scope.under.is_empty()) {
    fail(ErrorCode::bad_request, "no function of {} matches \"{}\"; `rankscope search` finds names",
         trace.manifest().name, request.under().text());
  }
  const std::vector<TrackId> tracks = served.selections->tracks(selection);
  std::set<ProcessId> processes;
  for (const TrackId track : tracks) processes.insert(trace.track(track).process);

  RunProfile run{static_cast<std::uint32_t>(processes.size()), elapsed_time(trace, tracks, scope.window), 0,
                 counts_calls(trace, tracks)};
  if (request.launched()) {
    add_launched_times(run, trace, launch_tree(executor, trace, {{scope, {served, selection}}}));
  } else {
    add_own_times(run, trace,
                  profile_rows(executor, trace, tracks, {.scope = scope, .annotations_apart = true},
                               RowsOf::functions));
  }
  return run;
}

RunProfile given_run(const pb::CompareRequest::Profile& profile) {
  RunProfile run{profile.processes(), profile.elapsed_ns(), profile.active_ns()};
  bool is_negative = run.elapsed < 0 || run.active < 0;
  for (const auto& function : profile.functions()) {
    is_negative = is_negative || function.inclusive_ns() < 0 || function.exclusive_ns() < 0;
    run.has_calls = function.has_calls();
    run.functions[function.name()] = {run.has_calls ? std::optional(function.calls()) : std::nullopt,
                                      function.inclusive_ns(), function.exclusive_ns(), function.category()};
  }
  if (is_negative) fail(ErrorCode::bad_request, "the base profile has a negative time");
  return run;
}

RunProfile base_run(Query& query, const pb::CompareRequest& request) {
  if (request.base() == pb::CompareRequest::GIVEN) return given_run(request.base_profile());
  const ServedTrace* base =
      request.base() == pb::CompareRequest::SAME_TRACE ? &query.served() : query.baseline();
  if (base == nullptr)
    fail(ErrorCode::bad_request, "this server has no baseline; start it with --baseline TRACE");
  try {
    return measure_run(query.executor(), *base, request, request.base_window(), request.base_selection());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_request || base == &query.served()) throw;
    fail(error.code(), "in the baseline, {}", error.what());
  }
}

void take_means(RunProfile& run) {
  const Time count = std::max<Time>(run.processes, 1);
  const auto divide = [&](Time& time) { time = time / count + (2 * (time % count) >= count ? 1 : 0); };
  divide(run.active);
  for (auto& [name, cost] : run.functions) {
    divide(cost.inclusive);
    divide(cost.exclusive);
  }
}

std::optional<double> relative_change(Time base, Time now) {
  return base == 0 ? std::nullopt : std::optional(share_of(now - base, base));
}

void write_summary(Query& query, const RunProfile& base, const RunProfile& now, bool per_process) {
  TableWriter table(query, tables::compare::kRecord);
  table.row(per_process, base.processes, now.processes, base.elapsed, now.elapsed,
            relative_change(base.elapsed, now.elapsed), base.active, now.active);
  table.finish();
}

struct FunctionChange {
  std::string_view name;
  FunctionCost base;
  FunctionCost now;
};

std::vector<FunctionChange> ranked_changes(const RunProfile& base, const RunProfile& now,
                                           const Matcher& shown) {
  std::vector<FunctionChange> changes;
  changes.reserve(now.functions.size());
  for (const auto& [name, cost] : now.functions) changes.push_back({name, base.cost_of(name), cost});
  for (const auto& [name, cost] : base.functions) {
    if (!now.functions.contains(name)) changes.push_back({name, cost, now.cost_of(name)});
  }
  std::erase_if(changes, [&](const FunctionChange& change) { return !shown(change.name); });
  std::ranges::sort(changes, {}, [](const FunctionChange& change) {
    return std::tuple(change.base.is_annotation() || change.now.is_annotation(),
                      -std::abs(change.now.exclusive - change.base.exclusive), -change.now.exclusive,
                      change.name);
  });
  return changes;
}

void write_functions(Query& query, const pb::CompareRequest& request, const RunProfile& base,
                     const RunProfile& now, bool per_process) {
  TableWriter table(query, tables::compare::kFunctions, limit_of(request));
  const auto calls_of = [&](const FunctionCost& cost, const RunProfile& run) -> std::optional<double> {
    if (!cost.calls) return std::nullopt;
    return static_cast<double>(*cost.calls) / (per_process ? std::max(run.processes, 1U) : 1);
  };
  for (const auto& [name, old_cost, new_cost] : ranked_changes(base, now, Matcher(request.function()))) {
    const std::optional<double> old_calls = calls_of(old_cost, base);
    const std::optional<double> new_calls = calls_of(new_cost, now);
    table.cells(name, old_cost.exclusive, new_cost.exclusive, new_cost.exclusive - old_cost.exclusive,
                relative_change(old_cost.exclusive, new_cost.exclusive), old_calls, new_calls,
                old_calls && new_calls ? std::optional(*new_calls - *old_calls) : std::nullopt);
    if (!table.row(old_cost.inclusive, new_cost.inclusive, new_cost.inclusive - old_cost.inclusive,
                   (new_cost.id != kNone ? new_cost : old_cost).category, id_or_null(new_cost.id))) {
      break;
    }
  }
  table.finish();
}

}  // namespace

void answer(Query& query, const pb::CompareRequest& request) {
  RunProfile base = base_run(query, request);
  RunProfile now =
      measure_run(query.executor(), query.served(), request, request.window(), request.selection());
  const bool per_process = request.scale() == pb::CompareRequest::AUTOMATIC
                               ? base.processes != now.processes
                               : request.scale() == pb::CompareRequest::PER_PROCESS;
  if (per_process) {
    take_means(base);
    take_means(now);
  }
  write_summary(query, base, now, per_process);
  write_functions(query, request, base, now, per_process);
}

}  // namespace rankscope
