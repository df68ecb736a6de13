#include "server/analysis/path_walk.h"

#include "server/dependencies/gaps.h"
#include "server/dependencies/waits.h"

namespace rankscope {
namespace {

/// An instant on a track, by the track's clock.
struct Spot {
  Time time = -kTimeLimit;
  TrackId track = kNone;

  bool is_found() const { return track != kNone; }
};

class PathWalker {
 public:
  PathWalker(Inquiry& inquiry, std::span<const TrackId> mains,
             const std::function<void(TrackId, Stretch)>& visit)
      : inquiry_(inquiry),
        tree_(inquiry.tree),
        mains_(mains),
        visit_(visit),
        waits_(inquiry),
        gaps_(inquiry) {}

  void walk() {
    here_ = last_worker();
    if (!here_.is_found()) return;
    now_ = here_.time - offset_of(here_.track);
    for (std::uint64_t count = 0; now_ > inquiry_.question.window().begin && step(); ++count) {
      if (count % 1024 == 0) inquiry_.check();
    }
  }

 private:
  Time offset_of(TrackId track) const {
    return inquiry_.question.window_of(inquiry_.process_of(track)).begin - inquiry_.question.window().begin;
  }
  bool is_selected(TrackId track) const {
    return inquiry_.question.subject.places(kNone, track - inquiry_.trace.track(track).lane);
  }

  /// Of those that end at one time, one that works then.
  Spot last_worker() {
    Spot last;
    std::pair<Time, bool> best(-kTimeLimit, false);
    for (const TrackId main : mains_) {
      inquiry_.check();
      const Team team = gather_team(inquiry_.trace, main, inquiry_.question.subject.places);
      const Interval window = inquiry_.question.window_of(team.process);
      for (const Lead& lead : team.leads) {
        Spot end{life_in(inquiry_.trace, lead.track(), window).end, lead.track()};
        if (lead.kind == Lead::Kind::device) {
          std::tie(end.time, end.track) =
              gaps_.last_work_before(lead, window.end).value_or(std::pair(window.begin, kNone));
        } else if (life_in(inquiry_.trace, lead.track(), window).length() == 0) {
          continue;
        }
        if (end.time <= window.begin) continue;
        const Doing doing = inquiry_.doing_at(lead, end.time - 1);
        if (lead.kind == Lead::Kind::device) end.track = doing.track;
        // A host ends the path only where no GPU works in the window.
        const std::pair rank(lead.counts ? end.time - offset_of(main) : -kTimeLimit + 1,
                             doing.part == Part::useful);
        if (rank > best) std::tie(best, last) = std::pair(rank, end);
      }
    }
    return last;
  }

  /// Takes the path back to `time` on this track.
  void pass(Time time, ContextId context) {
    const Time length = std::min(here_.time - time, now_ - inquiry_.question.window().begin);
    if (length <= 0) return;
    visit_(here_.track, {{now_ - length, now_}, context});
    now_ -= length;
    here_.time -= length;
    jumps_in_place_ = 0;
  }

  /// Stays until `time`, and goes on at `to`.
  void jump(Time time, ContextId context, Spot to) {
    pass(time, context);
    here_ = to;
    ++jumps_in_place_;
  }

  /// False at the begin of the path.
  bool step() {
    const Team& team = inquiry_.team_of(here_.track);
    const Lead* lead = team.lead_of(here_.track);
    const Stretch stretch = inquiry_.reader.stretch_at(here_.track, here_.time - 1);
    // Clocks that disagree can make tracks wait for each other in a circle.
    if (lead != nullptr && jumps_in_place_ <= inquiry_.trace.track_count()) {
      const Part part = part_in(tree_, *lead, stretch.context);
      if (part == Part::transfer && follow_wait(stretch)) return true;
      if (part == Part::gpu_idle) return leave_stream(team, *lead);
      if (lead->kind != Lead::Kind::device) {
        if (const Spot cause = cause_in_process(team, *lead, part, stretch);
            cause.is_found() && is_selected(cause.track)) {
          jump(cause.time, stretch.context, cause);
          return true;
        }
        if (part == Part::startup && follow_startup(stretch)) return true;
      }
    }
    if (stretch.time.begin == -kTimeLimit) return false;
    pass(stretch.time.begin, stretch.context);
    return true;
  }

  bool follow_wait(const Stretch& stretch) {
    std::optional<Dependency> last;
    waits_.for_each_wait(here_.track - inquiry_.trace.track(here_.track).lane,
                         {stretch.time.begin, here_.time}, [&](const Dependency& dependency) {
                           if (is_selected(dependency.partner)) last = dependency;
                         });
    if (!last) return false;
    const Time time = std::min(here_.time, last->wait.end);
    const Time there =
        inquiry_.clocks.convert(inquiry_.process_of(here_.track), inquiry_.process_of(last->partner), time);
    jump(time, stretch.context, {time == last->wait.end ? last->partner_call.begin : there, last->partner});
    return true;
  }

  /// Nobody leaves MPI_Init or MPI_Finalize before all have come, though no tracer records that.
  bool follow_startup(const Stretch& stretch) {
    if (stretch.time.length() == 0 || inquiry_.trace.track(here_.track).sampled != 0) return false;
    const ProcessId own = inquiry_.process_of(here_.track);
    Time last = call_around(inquiry_, here_.track, stretch.time.begin).begin;
    Spot latest;
    for (const TrackId main : mains_) {
      const ProcessId process = inquiry_.process_of(main);
      // Each leaves a little sooner or later than this one, so a few stretches are looked through.
      Time time = inquiry_.clocks.convert(own, process, here_.time);
      for (int seen = 0; seen < 4 && time > -kTimeLimit; ++seen) {
        const Stretch theirs = inquiry_.reader.stretch_at(main, time - 1);
        time = theirs.time.begin;
        if (tree_.role(theirs.context, Side::host) != Role::startup) continue;
        const Time entry = call_around(inquiry_, main, time).begin;
        if (const Time arrival = inquiry_.clocks.convert(process, own, entry); arrival > last)
          std::tie(last, latest) = std::pair(arrival, Spot{entry, main});
        break;
      }
    }
    if (!latest.is_found() || last < stretch.time.begin) return false;
    jump(last, stretch.context, latest);
    return true;
  }

  /// Raises `last` to the latest time up to now at which a track was in a stretch that `counts`.
  template <class Counts>
  void find_last(TrackId track, Spot& last, Counts counts) {
    for (Time time = here_.time; time > last.time;) {
      const Stretch stretch = inquiry_.reader.stretch_at(track, time - 1);
      if (counts(stretch)) last = {time, track};
      time = stretch.time.begin;
    }
  }

  /// With `may_run_on`, also work that has not ended yet.
  Spot last_gpu_work(std::span<const TrackId> streams, Spot last, bool may_run_on) {
    for (const TrackId stream : streams) {
      find_last(stream, last, [&](const Stretch& one) {
        return is_gpu_work(tree_.role(one.context, Side::gpu)) && (may_run_on || one.time.end <= here_.time);
      });
    }
    return last;
  }
  Spot last_gpu_work(const Team& team, Time after, bool may_run_on) {
    Spot last{after};
    for (const Lead& lead : team.leads) {
      if (lead.kind == Lead::Kind::device) last = last_gpu_work(lead.tracks, last, may_run_on);
    }
    return last;
  }

  /// The thread or stream of its own process that a thread waits for in a stretch.
  Spot cause_in_process(const Team& team, const Lead& lead, Part part, const Stretch& stretch) {
    const Role role = tree_.role(stretch.context, Side::host);
    if (here_.track != lead.track()) return part == Part::transfer ? Spot() : Spot{here_.time, lead.track()};
    if (role == Role::gpu_synchronisation ||
        (role == Role::launch_copy && stretch.time.length() > kLaunchLatency))
      return last_gpu_work(team, stretch.time.begin, stretch.time.end > here_.time);
    Spot last{stretch.time.begin};
    if (role == Role::step || role == Role::annotation) {
      for (const TrackId courier : std::span(lead.tracks).subspan(1))
        find_last(courier, last,
                  [&](const Stretch& one) { return part_in(tree_, lead, one.context) == Part::transfer; });
    }
    if (part != Part::threads) return last;
    for (const Lead& other : team.leads) {
      if (&other == &lead || other.kind == Lead::Kind::device || (!other.counts && !team.runs_kernels))
        continue;
      find_last(other.track(), last, [&](const Stretch& one) {
        return std::abs(one.time.begin) != kTimeLimit && one.time.end != kTimeLimit &&
               part_in(tree_, other, one.context) != Part::threads;
      });
    }
    return last;
  }

  /// Work begins when the last of these has happened: its launch, the end of the work before it on its
  /// stream, and the end of work on another stream that it waits for.
  bool leave_stream(const Team& team, const Lead& device) {
    const bool has_host = team.leads.front().kind != Lead::Kind::device;
    const std::optional<LaunchCall> launch = gaps_.launch_of(device, here_.time);
    Spot cause;
    if (launch && is_selected(launch->host)) cause = {std::min(launch->call.end, here_.time), launch->host};
    const Time soon = here_.time - kLaunchLatency;
    if (const Spot before = last_gpu_work({&here_.track, 1}, {std::max(cause.time, soon)}, false);
        before.is_found()) {
      cause = before;
    } else if (const Spot other = last_gpu_work(team, cause.time, false); other.is_found()) {
      cause = other;
    }
    if (cause.time < soon) {
      // It waited for something else: for room on the GPU if that is busy, and without a launch, most likely
      // for the host.
      const Spot running = last_gpu_work(device.tracks, {here_.time - 1}, true);
      if (running.is_found()) cause = running;
      if (!running.is_found() && !launch && has_host) cause = {here_.time, team.main()};
    }
    if (cause.is_found()) jump(cause.time, kIdle, cause);
    return cause.is_found();
  }

  Inquiry& inquiry_;
  const CallTree& tree_;
  std::span<const TrackId> mains_;
  const std::function<void(TrackId, Stretch)>& visit_;
  Waits waits_;
  Gaps gaps_;
  Spot here_;
  Time now_ = 0;  ///< The same instant, corrected.
  std::uint64_t jumps_in_place_ = 0;
};

}  // namespace

void walk_critical_path(Inquiry& inquiry, std::span<const TrackId> mains,
                        const std::function<void(TrackId, Stretch)>& visit) {
  PathWalker(inquiry, mains, visit).walk();
}

}  // namespace rankscope
