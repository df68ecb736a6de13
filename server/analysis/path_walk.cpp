#include "server/analysis/path_walk.h"

#include "server/analysis/waits.h"

namespace rankscope {
namespace {

constexpr std::size_t kHopsAtOnce = 1 << 18;

/// The end of a wait.
struct Hop {
  TrackId waiter = kNone;
  Time time = 0;
  TrackId culprit = kNone;

  auto operator<=>(const Hop&) const = default;
};

/// The latest hops of a slice of time.
struct Hops {
  std::vector<Hop> list;
  Time complete_from = -kTimeLimit;  ///< Earlier ones were dropped for want of room.
  std::uint64_t room = 2 * kHopsAtOnce;

  void add(const Hop& hop) {
    if (hop.time < complete_from) return;
    list.push_back(hop);
    if (list.size() < room) return;
    const auto last_kept = list.begin() + kHopsAtOnce;
    std::ranges::nth_element(list, last_kept, std::greater(), &Hop::time);
    drop_before(last_kept->time);
    room = list.size() + kHopsAtOnce;
  }
  void drop_before(Time time) {
    complete_from = std::max(complete_from, time);
    std::erase_if(list, [&](const Hop& hop) { return hop.time < complete_from; });
  }
  void merge(Hops&& more) {
    drop_before(more.complete_from);
    for (const Hop& hop : more.list) add(hop);
  }
  auto fields() { return std::tie(list, complete_from); }
};

TrackId path_track(const Trace& trace, TrackId track) {
  return is_helper_track(trace, track) ? sibling_tracks(trace, track).front() : track;
}

const Fold<Subject, Hops> kHops("hops", [](const Trace& trace, const Subject& subject,
                                           std::span<const Item> shards, Hops& hops, Worker& worker) {
  const Interval slice = subject.time.window;
  const auto add = [&](const Wait& wait, Time time) {
    const Hop hop{path_track(trace, wait.waiter), time, path_track(trace, wait.culprit)};
    if (slice.contains(hop.time) && hop.waiter != hop.culprit && subject.places(kNone, hop.culprit))
      hops.add(hop);
  };
  for (const Item shard : shards) {
    if (shard.id >= trace.messages().size()) {
      scan_collective_waits(trace, shard.id - trace.messages().size(), slice, worker,
                            [&](std::span<const Wait> waits, ClockViolations) {
                              for (const Wait& wait : waits) add(wait, wait.time.end);
                            });
      continue;
    }
    for_each_record(trace.messages()[shard.id], slice, worker, [&](const Message& message) {
      // A hop lies within its message, so that the slice which holds it also reads the message.
      if (const auto wait = wait_for(message, trace))
        add(*wait, std::clamp(wait->time.end, message.extent().begin, message.extent().end));
    });
  }
});

/// A length in which there are about kHopsAtOnce, if they are spread evenly.
Time first_slice_length(const Trace& trace) {
  const EventCounts& counts = trace.manifest().counts;
  const double events = static_cast<double>(counts.messages) +
                        static_cast<double>(counts.collectives) * trace.manifest().processes;
  return 1 + static_cast<Time>(static_cast<double>(trace.manifest().span.length()) /
                               std::max(1.0, events / kHopsAtOnce));
}

}  // namespace

void walk_critical_path(Query& query, const PlaceFilter& places, Interval window, TrackId last,
                        const std::function<void(TrackId, Interval)>& on_piece) {
  const Trace& trace = query.trace();
  TrackId track = last;
  Time now = window.end;
  Time length = first_slice_length(trace);
  for (Time unread = window.end; unread > window.begin + 1;) {
    query.executor().progress("following the path", share_of(window.end - unread, window.length()));
    const Interval slice{unread - std::min(length, unread - window.begin - 1), unread};
    Hops hops = kHops.run(query, {{slice}, places}, wait_shards(trace));
    std::ranges::sort(hops.list);
    for (;;) {
      const auto after = std::ranges::lower_bound(hops.list, Hop{track, now, 0});
      if (after == hops.list.begin() || std::prev(after)->waiter != track) break;
      const Hop& hop = *std::prev(after);
      on_piece(track, {hop.time, now});
      track = hop.culprit;
      now = hop.time;
    }
    unread = std::max(slice.begin, hops.complete_from);
    length = slice.end - unread;
    if (hops.list.size() < kHopsAtOnce / 2) length += std::min(length, window.length() - length);
  }
  if (const Time begin = std::max(window.begin, trace.layout(track).begin); begin < now)
    on_piece(track, {begin, now});
}

}  // namespace rankscope
