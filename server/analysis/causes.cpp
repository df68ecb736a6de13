#include "server/analysis/causes.h"

#include "server/analysis/blame.h"
#include "server/query/track_reader.h"

namespace rankscope {
namespace {

/// Compares what the culprit and the waiter of a wait did since they last met.
class Investigator {
 public:
  explicit Investigator(const Trace& trace)
      : trace_(trace),
        reader_(TrackReader::of(trace)),
        totals_(thread_scratch<TotalsAccumulator>(trace, trace.tree().size())) {
    totals_.take();  // Not empty if its last use was cancelled.
  }

  Cause cause_of(const Wait& wait, Time met) {
    const Interval stretch{met, wait.time.end};
    const Times own = times_of(wait.culprit, stretch);
    const Times usual = times_of(wait.waiter, {met, wait.time.begin});
    Cause cause{wait.culprit, kNone, wait.function, wait.kind};
    cause.inherited = 2 * (remote_time(own) - remote_time(usual)) > wait.time.length() &&
                      !is_helper_track(trace_, wait.culprit);
    if (cause.inherited) return cause;

    Excess greatest = greatest_excess(own, usual);
    if (2 * greatest.time < wait.time.length()) ask_siblings(wait, stretch, greatest, cause.track);
    if (trace_.role(greatest.work.function) != Role::step) cause.function = greatest.work.function;
    return cause;
  }

 private:
  /// The culprit's own work does not explain the wait; perhaps it depended on another track of its process.
  void ask_siblings(const Wait& wait, Interval stretch, Excess& greatest, TrackId& track) {
    if (sibling_tracks(trace_, wait.culprit).size() == 1) return;
    for (const TrackKind kind : {TrackKind::main, TrackKind::thread, TrackKind::gpu}) {
      const auto [own, first] = times_of_kind(wait.culprit, kind, stretch);
      Excess excess = greatest_excess(own, times_of_kind(wait.waiter, kind, stretch).first);
      if (excess.time <= greatest.time) continue;
      greatest = excess;
      track = first;
    }
  }

  Excess greatest_excess(const Times& own, const Times& usual) const {
    const std::vector<Excess> blamed = blame(trace_, own, usual, 1);
    return blamed.empty() ? Excess{} : blamed.front();
  }

  Times times_of(TrackId track, Interval stretch) {
    reader_.add_times(track, stretch, totals_);
    Times times = totals_.take();
    if (trace_.track(track).kind() == TrackKind::main) fill_gaps(times, stretch.length());
    return times;
  }

  /// Of those tracks of a process that are of one kind, with the first of them.
  std::pair<Times, TrackId> times_of_kind(TrackId any, TrackKind kind, Interval stretch) {
    TrackId first = kNone;
    for (const TrackId track : sibling_tracks(trace_, any)) {
      if (trace_.track(track).kind() != kind) continue;
      if (kind == TrackKind::main) return {times_of(track, stretch), track};
      first = std::min(first, track);
      reader_.add_times(track, stretch, totals_);
    }
    return {totals_.take(), first};
  }

  Time remote_time(const Times& times) const {
    Time sum = 0;
    for (const ContextTotal& total : times) sum += is_remote(trace_.tree(), total.context) ? total.time : 0;
    return sum;
  }

  const Trace& trace_;
  TrackReader& reader_;
  TotalsAccumulator& totals_;
};

/// Remembers when each track last sent something to each other one, for an earlier receiving call.
class LastContacts {
 public:
  /// Also notes this message. -kTimeLimit if there was none.
  Time before(const Message& message) {
    Contact& contact = contacts_[std::uint64_t{message.from.track} << 32 | message.to.track];
    if (std::exchange(contact.call_begin, message.to.call_begin) != message.to.call_begin)
      contact.earlier = contact.latest;
    contact.latest = message.from.time;
    return contact.earlier;
  }

 private:
  struct Contact {
    Time call_begin = -kTimeLimit;
    Time latest = -kTimeLimit;
    Time earlier = -kTimeLimit;
  };
  std::unordered_map<std::uint64_t, Contact> contacts_;
};

/// Charges the waits of one shard.
class ShardCauses {
 public:
  ShardCauses(const Trace& trace, const Subject& subject, Causes& causes)
      : trace_(trace),
        window_(subject.time.window),
        counts_(trace, subject),
        causes_(causes),
        investigator_(trace) {}

  void add_message(const Message& message, const std::optional<Wait>& wait) {
    if (message.to.time < message.from.time) {
      ++causes_.backward_messages;
      causes_.violations.add({.backward = message.from.time - message.to.time});
    }
    const Time met = contacts_.before(message);
    if (const auto counted = wait ? counted_part(*wait) : std::nullopt)
      charge(*counted, met, counted->time.length());
  }

  /// One member stands for all that wait: the median one.
  void add_collective(std::span<const Wait> waits, ClockViolations violations) {
    causes_.backward_collectives += violations.backward > 0 ? 1 : 0;
    causes_.violations.add(violations);
    counted_.clear();
    Time lost = 0;
    for (const Wait& wait : waits) {
      if (const auto counted = counted_part(wait))
        lost = checked_sum(lost, counted_.emplace_back(*counted).time.length());
    }
    if (counted_.empty()) return;
    const Wait& typical = counted_[(counted_.size() - 1) / 2];
    const Time met = std::min(last_meeting_end(trace_, typical.waiter, {window_.begin, typical.time.begin}),
                              last_meeting_end(trace_, typical.culprit, {window_.begin, typical.time.end}));
    charge(typical, met, lost);
  }

 private:
  std::optional<Wait> counted_part(Wait wait) const {
    wait.time = overlap_of(wait.time, window_);
    if (wait.time.length() == 0 || !counts_(kNone, wait.waiter, wait.time.begin)) return std::nullopt;
    return wait;
  }

  void charge(const Wait& wait, Time met, Time lost) {
    const Interval stretch{std::clamp(met, window_.begin, wait.time.begin), wait.time.end};
    causes_.charges[investigator_.cause_of(wait, stretch.begin)].add(
        {lost, wait.time.length(), stretch.length(), stretch, {wait.time.length(), stretch, wait.waiter}});
  }

  const Trace& trace_;
  Interval window_;
  SubjectFilter counts_;
  Causes& causes_;
  Investigator investigator_;
  LastContacts contacts_;
  std::vector<Wait> counted_;
};

const Fold<Subject, Causes> kCauses("causes", [](const Trace& trace, const Subject& subject,
                                                 std::span<const Item> shards, Causes& causes,
                                                 Worker& worker) {
  for (const Item shard : shards) {
    ShardCauses charger(trace, subject, causes);
    if (const std::size_t others = trace.messages().size(); shard.id < others) {
      scan_message_waits(trace, shard.id, subject.time.window, worker,
                         std::bind_front(&ShardCauses::add_message, &charger));
    } else {
      scan_collective_waits(trace, shard.id - others, subject.time.window, worker,
                            std::bind_front(&ShardCauses::add_collective, &charger));
    }
  }
});

}  // namespace

void Charge::add(const Charge& more) {
  lost = checked_sum(lost, more.lost);
  lateness = checked_sum(lateness, more.lateness);
  stretches = checked_sum(stretches, more.stretches);
  hull = hull_of(hull, more.hull);
  const auto order = [](const Example& example) {
    return std::tuple(-example.wait, example.stretch.begin, example.stretch.end, example.waiter);
  };
  if (order(more.longest) < order(longest)) longest = more.longest;
}

void Causes::merge(Causes&& more) {
  for (const auto& [cause, charge] : more.charges) charges[cause].add(charge);
  backward_messages += more.backward_messages;
  backward_collectives += more.backward_collectives;
  violations.add(more.violations);
}

Causes find_causes(Query& query, const Subject& subject) {
  return kCauses.run(query, subject, wait_shards(query.trace()), "tracing waits");
}

}  // namespace rankscope
