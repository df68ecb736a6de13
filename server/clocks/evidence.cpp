#include "server/clocks/evidence.h"

#include <array>

#include "common/intervals.h"
#include "server/query/fold.h"

namespace rankscope {
namespace {

constexpr std::size_t kStretches = 8;
/// While there are few clocks, each keeps precedences for up to this many groups of its peers.
constexpr std::size_t kMostPeerGroups = 16;
constexpr std::size_t kWantedCandidates = 1 << 16;

struct EvidenceArgument {
  std::vector<Interval> spans;
  std::vector<ClockError> errors;

  auto fields() { return std::tie(spans, errors); }
};

struct Candidate {
  Time room = INT64_MAX;
  Precedence precedence;

  void keep_tighter(const Candidate& other) {
    if (other < *this) *this = other;
  }
  auto operator<=>(const Candidate&) const = default;
};

struct EvidenceSum {
  Contradictions contradictions;
  std::vector<Candidate> candidates;
  std::vector<std::uint64_t> counts;
  Time quickest_collective = kTimeLimit;

  void merge(EvidenceSum&& more) {
    contradictions.backward_messages += more.contradictions.backward_messages;
    contradictions.broken_collectives += more.contradictions.broken_collectives;
    quickest_collective = std::min(quickest_collective, more.quickest_collective);
    candidates.resize(std::max(candidates.size(), more.candidates.size()));
    counts.resize(std::max(counts.size(), more.counts.size()));
    for (std::size_t i = 0; i < more.candidates.size(); ++i) candidates[i].keep_tighter(more.candidates[i]);
    for (std::size_t i = 0; i < more.counts.size(); ++i) counts[i] += more.counts[i];
  }
  auto fields() { return std::tie(contradictions, candidates, counts, quickest_collective); }
};

class EvidenceScan {
 public:
  EvidenceScan(const Trace& trace, const EvidenceArgument& argument, EvidenceSum& sum, const Worker& worker)
      : trace_(trace),
        processes_(trace.processes().all()),
        argument_(argument),
        sum_(sum),
        worker_(worker),
        peer_groups_(std::clamp<std::size_t>(kWantedCandidates / (2 * kStretches * processes_.size()), 1,
                                             kMostPeerGroups)) {
    sum_.candidates.resize(processes_.size() * kStretches * peer_groups_ * 2);
    sum_.counts.resize(processes_.size());
  }

  void scan(const RecordTable<Message>& table) {
    for (TableCursor cursor(table, Interval::everything()); const Message* message = cursor.next();) {
      if (message->kind != ArrowKind::message) continue;
      worker_.check();
      const Stamp sent = stamp(message->from.process, message->from.time);
      const Stamp received = stamp(message->to.process, message->to.time);
      if (received.corrected < sent.corrected) ++sum_.contradictions.backward_messages;
      if (!offer(sent, received, true)) continue;
      ++sum_.counts[sent.clock];
      ++sum_.counts[received.clock];
    }
  }

  void scan(const RecordTable<Collective>& table) {
    for (TableCursor cursor(table, Interval::everything()); const Collective* collective = cursor.next();) {
      worker_.check();
      if (collective->member_count > 1 && awaiting_in(collective->kind) == Awaiting::all_for_all)
        add(*collective);
    }
  }

 private:
  struct Stamp {
    Time corrected;
    std::uint32_t clock;
    Time recorded;

    auto operator<=>(const Stamp&) const = default;
  };

  Stamp stamp(ProcessId process, Time time) const {
    if (process == kNone) return {time, kNone, time};
    const bool is_dense = process < processes_.size() && processes_[process].id == process;
    const auto clock = static_cast<std::uint32_t>(
        is_dense
            ? process
            : std::ranges::lower_bound(processes_, process, {}, &ProcessRecord::id) - processes_.begin());
    if (clock >= argument_.errors.size()) inconsistent_store();
    return {argument_.errors[clock].corrected(time), clock, time};
  }

  /// Of all pairs of members, only those with the last to enter or the first to leave can be tightest.
  void add(const Collective& collective) {
    entries_.clear();
    exits_.clear();
    auto members = trace_.members(collective);
    for (CollectiveMember member; members.next(member);) {
      if (member.process == kNone) continue;
      entries_.push_back(stamp(member.process, member.begin));
      exits_.push_back(stamp(member.process, member.end));
      sum_.quickest_collective = std::min(sum_.quickest_collective, member.end - member.begin);
      ++sum_.counts[exits_.back().clock];
    }
    if (entries_.empty()) return;
    const Stamp last_entry = std::ranges::max(entries_);
    const Stamp first_exit = std::ranges::min(exits_);
    if (first_exit.corrected < last_entry.corrected) ++sum_.contradictions.broken_collectives;
    for (const Stamp& exit : exits_) offer(last_entry, exit, false);
    for (const Stamp& entry : entries_) offer(entry, first_exit, false);
  }

  /// Returns whether it is between two clocks.
  bool offer(const Stamp& sent, const Stamp& received, bool is_message) {
    if (sent.clock == received.clock || sent.clock == kNone || received.clock == kNone) return false;
    const Candidate candidate{received.corrected - sent.corrected,
                              {sent.clock, received.clock, sent.recorded, received.recorded, is_message}};
    sum_.candidates[2 * place(received, sent.clock)].keep_tighter(candidate);
    sum_.candidates[2 * place(sent, received.clock) + 1].keep_tighter(candidate);
    return true;
  }

  std::size_t place(const Stamp& own, std::uint32_t peer) const {
    const Interval span = argument_.spans[own.clock];
    const double share = static_cast<double>(own.recorded - span.begin) / static_cast<double>(span.length());
    const auto stretch = static_cast<std::size_t>(std::clamp<double>(share * kStretches, 0, kStretches - 1));
    return (own.clock * kStretches + stretch) * peer_groups_ + peer % peer_groups_;
  }

  const Trace& trace_;
  std::span<const ProcessRecord> processes_;
  const EvidenceArgument& argument_;
  EvidenceSum& sum_;
  const Worker& worker_;
  std::size_t peer_groups_;
  std::vector<Stamp> entries_;
  std::vector<Stamp> exits_;
};

void scan_shards(const Trace& trace, const EvidenceArgument& argument, std::span<const Item> shards,
                 EvidenceSum& sum, Worker& worker) {
  EvidenceScan scan(trace, argument, sum, worker);
  for (const Item shard : shards) {
    if (shard.id < trace.messages().size()) scan.scan(trace.messages()[shard.id]);
    if (shard.id < trace.collectives().size()) scan.scan(trace.collectives()[shard.id]);
  }
}

const Fold<EvidenceArgument, EvidenceSum> kEvidence("clock evidence", scan_shards);

struct AnyBroken {
  bool found = false;
  void merge(AnyBroken&& more) { found = found || more.found; }
};

const Fold<bool, AnyBroken> kAnyBroken("broken collectives", [](const Trace& trace, const bool& /*unused*/,
                                                                std::span<const Item> shards, AnyBroken& any,
                                                                Worker& worker) {
  for (const Item shard : shards) {
    TableCursor cursor(trace.collectives()[shard.id], Interval::everything());
    for (const Collective* collective; !any.found && (collective = cursor.next()) != nullptr;) {
      worker.check();
      if (awaiting_in(collective->kind) != Awaiting::all_for_all) continue;
      Interval all_inside = Interval::everything();
      auto members = trace.members(*collective);
      for (CollectiveMember member; members.next(member);)
        all_inside = {std::max(all_inside.begin, member.begin), std::min(all_inside.end, member.end)};
      any.found = all_inside.length() < 0;
    }
  }
});

}  // namespace

std::vector<Interval> clock_spans(const Trace& trace) {
  std::vector<Interval> spans;
  for (const ProcessRecord& process : trace.processes().all()) {
    Interval span = process.track_count == 0 ? trace.manifest().extent : kEmptyHull;
    for (TrackId track = process.first_track; track < process.first_track + process.track_count; ++track)
      span = hull_of(span, {trace.layout(track).begin, trace.layout(track).end});
    // The focus leaves out absurd timestamps.
    const Interval focus = trace.manifest().focus;
    if (focus.holds(span)) span = overlap_of(span, focus);
    spans.push_back({span.begin, span.end + 1});
  }
  return spans;
}

bool has_broken_collective(Executor& executor, const Trace& trace) {
  return kAnyBroken.run(executor, trace, false, all_below(trace.collectives().size()), "comparing clocks")
      .found;
}

ClockEvidence gather_evidence(Executor& executor, const Trace& trace, const std::vector<Interval>& spans,
                              const std::vector<ClockError>& errors) {
  const std::size_t shards =
      spans.empty() ? 0 : std::max(trace.messages().size(), trace.collectives().size());
  EvidenceSum sum = kEvidence.run(executor, trace, {spans, errors}, all_below(shards), "comparing clocks");
  ClockEvidence evidence{sum.contradictions, {}, std::move(sum.counts), sum.quickest_collective};
  evidence.counts.resize(spans.size());
  for (const Candidate& candidate : sum.candidates) {
    if (candidate.room != INT64_MAX) evidence.tightest.push_back(candidate.precedence);
  }
  return evidence;
}

}  // namespace rankscope
