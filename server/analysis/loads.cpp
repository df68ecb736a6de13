#include "server/analysis/loads.h"

#include "server/analysis/meetings.h"

namespace rankscope {
namespace {

/// Samplers put all threads below one made-up frame, such as "<thread root>", which says nothing.
ContextId role_of(const Trace& trace, const Times& times) {
  const CallTree& tree = trace.tree();
  ProfileEntry role;
  for (const ProfileEntry& entry : context_profile(tree, times)) {
    const bool made_up = trace.role(tree.function(entry.id)) == Role::annotation;
    if (!made_up && !tree.waiting(entry.id) && entry.inclusive > role.inclusive) role = entry;
  }
  return role.id;
}

const Fold<TimeScope, ByPlace<Load>> kLoads("loads", [](const Trace& trace, const TimeScope& scope,
                                                        std::span<const Item> tracks, ByPlace<Load>& loads,
                                                        Worker& worker) {
  for (const Item track : tracks) {
    const Times times = times_in_scope(trace, track.id, scope, worker);
    Load load{track.id};
    if (trace.track(track.id).kind() == TrackKind::thread) load.role = role_of(trace, times);
    for (const ContextTotal& total : times) {
      if (trace.track(track.id).side() == Side::gpu &&
          !is_gpu_work(trace.tree().role(total.context, Side::gpu)))
        continue;
      const bool waits = trace.tree().waiting(total.context) ||
                         trace.role(trace.tree().function(total.context)) == Role::step;
      (waits ? load.waiting : load.useful) += total.time;
    }
    loads.add(track, load);
  }
});

}  // namespace

Times times_in_scope(const Trace& trace, TrackId track, const TimeScope& scope, const Worker& worker) {
  const Item item{track, 0};
  Times times = totals_of(trace, {&item, 1}, scope, worker);
  if (trace.track(track).kind() == TrackKind::main && scope.under.is_all())
    fill_gaps(times, life_in(trace, track, scope.window).length());
  return times;
}

std::vector<Load> measure_loads(Query& query, const TimeScope& scope, const std::vector<TrackId>& tracks) {
  return kLoads.run(query, scope, tracks, "measuring loads").in_order(tracks.size());
}

Efficiency efficiency_of(const Trace& trace, const TimeScope& scope, std::span<const Load> loads) {
  Efficiency figures{.runtime = scope.under.is_all() ? scope.window.length() : 0};
  for (const Load& load : loads) figures.waiting = checked_sum(figures.waiting, load.waiting);
  Time sum = 0;
  Time most = 0;
  for (auto load = loads.begin(); load != loads.end();) {
    const TrackId first = load->track;
    Time useful = 0;
    Time present = 0;
    for (const TrackId last = sibling_tracks(trace, first).back(); load != loads.end() && load->track <= last;
         ++load) {
      if (load->track != first && trace.track(load->track).kind() != TrackKind::gpu) continue;
      useful = std::max(useful, load->useful);
      present = std::max(present, load->useful + load->waiting);
    }
    if (present == 0) continue;
    ++figures.processes;
    sum = checked_sum(sum, useful);
    most = std::max(most, useful);
    figures.runtime = std::max(figures.runtime, present);
  }
  if (figures.processes == 0) return figures;
  const double mean = share_of(sum, figures.processes);
  if (most > 0) figures.load_balance = share_of(mean, most);
  figures.communication = share_of(most, figures.runtime);
  figures.parallel = share_of(mean, figures.runtime);
  return figures;
}

}  // namespace rankscope
