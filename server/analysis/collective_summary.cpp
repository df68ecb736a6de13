// Waits and bandwidth of collectives, by operation, communicator and size.
#include <bit>
#include <map>

#include "proto/queries.pb.h"
#include "server/analysis/answers.h"
#include "server/clocks/process_clocks.h"
#include "server/model/warning_kinds.h"
#include "server/query/table_writer.h"
#include "server/query/track_reader.h"

namespace rankscope {
namespace {

/// What the operations of one row share.
struct CollectiveClass {
  std::uint64_t communicator = 0;
  StringId communicator_name = kNone;
  std::uint32_t members = 0;
  CollectiveKind kind = CollectiveKind::other;
  std::uint8_t size_bits = 0;

  auto operator<=>(const CollectiveClass&) const = default;
};

struct CollectiveCosts {
  std::uint64_t count = 0;
  Time wait = 0;
  Time transfer = 0;
  // Of the operations whose length is known. It counts once for each member.
  __uint128_t timed_bytes = 0;
  __uint128_t timed_length = 0;
  std::map<ProcessId, std::uint64_t> times_last;

  void add(const CollectiveCosts& more) {
    count += more.count;
    wait = checked_sum(wait, more.wait);
    transfer = checked_sum(transfer, more.transfer);
    timed_bytes += more.timed_bytes;
    timed_length += more.timed_length;
    for (const auto& [process, times] : more.times_last) times_last[process] += times;
  }
  Time total() const { return checked_sum(wait, transfer); }
  auto fields() { return std::tie(count, wait, transfer, timed_bytes, timed_length, times_last); }
};

struct CollectiveSummary {
  std::map<CollectiveClass, CollectiveCosts> rows;

  void merge(CollectiveSummary&& more) {
    for (const auto& [key, costs] : more.rows) rows[key].add(costs);
  }
  auto fields() { return std::tie(rows); }
};

struct CollectiveSummaryPlan {
  Interval window;
  PlaceFilter places;
  ProcessClocks clocks;

  auto fields() { return std::tie(window, places, clocks); }
};

/// The members of one operation, on one clock.
class Attendance {
 public:
  Attendance(const Trace& trace, const ProcessClocks& clocks) : trace_(trace), clocks_(clocks) {}

  void add(const Collective& collective, CollectiveSummary& summary) {
    read(collective);
    if (stays_.empty()) return;
    CollectiveCosts& costs =
        summary.rows[{collective.communicator, collective.communicator_name, collective.member_count,
                      collective.kind, static_cast<std::uint8_t>(std::bit_width(size_))}];
    ++costs.count;
    const Stay& last = *std::ranges::max_element(stays_, {}, &Stay::entry);
    if (last.process != kNone && std::ranges::count(stays_, last.entry, &Stay::entry) == 1)
      ++costs.times_last[last.process];

    Time transfers = 0;
    Time longest = 0;
    for (const Stay& stay : stays_) {
      const Time turn = std::clamp(last.entry, stay.in_call.begin, stay.in_call.end);
      costs.wait = checked_sum(costs.wait, turn - stay.in_call.begin);
      transfers = checked_sum(transfers, stay.in_call.end - turn);
      longest = std::max(longest, stay.in_call.end - turn);
    }
    costs.transfer = checked_sum(costs.transfer, transfers);
    // A non-blocking operation may have ended long before anybody asked.
    if (!is_blocking_) return;
    costs.timed_bytes += size_;
    // Where members may leave early, the one that stays longest tells how long it took.
    const bool holds_all = awaiting_in(collective.kind) == Awaiting::all_for_all;
    costs.timed_length +=
        holds_all ? static_cast<__uint128_t>(transfers) : static_cast<__uint128_t>(longest) * stays_.size();
  }

 private:
  struct Stay {
    ProcessId process;
    Time entry;
    Interval in_call;
  };

  void read(const Collective& collective) {
    stays_.clear();
    size_ = 0;
    is_blocking_ = true;
    auto members = trace_.members(collective);
    for (CollectiveMember member; members.next(member);) {
      // The size of nccl-tests is the largest buffer: the whole result of an allgather, say.
      const MemberBytes bytes = trace_.bytes_of(collective, member);
      size_ = std::min<std::uint64_t>(std::max({size_, bytes.sent, bytes.received}), INT64_MAX);
      Time in_call_since = member.begin;
      if (member.track != kNone && completes_requests(trace_.role(member.function))) {
        is_blocking_ = false;
        in_call_since = std::max(member.begin, TrackReader::of(trace_).in_function_since(
                                                   member.track, member.function, member.end));
      }
      const auto corrected = [&](Time time) { return clocks_.corrected(member.process, time); };
      const Time end = corrected(member.end);
      stays_.push_back(
          {member.process, corrected(member.begin), {std::min(corrected(in_call_since), end), end}});
    }
  }

  const Trace& trace_;
  const ProcessClocks& clocks_;
  std::vector<Stay> stays_;
  std::uint64_t size_ = 0;
  bool is_blocking_ = true;
};

const Fold<CollectiveSummaryPlan, CollectiveSummary> kCollectiveCosts(
    "collective summary", [](const Trace& trace, const CollectiveSummaryPlan& plan,
                             std::span<const Item> shards, CollectiveSummary& summary, Worker& worker) {
      Attendance attendance(trace, plan.clocks);
      for (const Item shard : shards) {
        TableCursor<Collective> cursor(trace.collectives()[shard.id], plan.window);
        for (; const Collective* collective = cursor.next(); worker.check()) {
          if (plan.window.contains(collective->begin) && plan.places(trace, *collective))
            attendance.add(*collective, summary);
        }
      }
    });

/// The share of the size that must cross the busiest link, by which nccl-tests gets its bus bandwidth.
std::optional<double> bus_factor(CollectiveKind kind, std::uint32_t members) {
  using enum CollectiveKind;
  const double of_others = share_of(members - 1, members);
  if (kind == allreduce) return 2 * of_others;
  if (kind == bcast || kind == reduce) return 1;
  const CollectiveKind plain = plain_kind(kind);
  return only_if(plain == allgather || plain == reduce_scatter || plain == alltoall || plain == gather ||
                     plain == scatter,
                 of_others);
}

void write_collective_row(TableWriter& table, const Trace& trace, const CollectiveClass& key,
                          const CollectiveCosts& costs, bool has_all_ranks) {
  // Sources write 0 for a size that they do not know.
  const bool has_size = key.size_bits > 0 || key.kind == CollectiveKind::barrier;
  const std::uint64_t beyond = std::uint64_t{1} << key.size_bits;
  // With one member on record, nothing tells its waiting from its transfer.
  const bool has_partners = key.members > 1;
  table.cells(name_of(key.kind), trace.text(key.communicator_name), key.members,
              only_if(has_size, beyond / 2), only_if(has_size, beyond - 1), costs.count, costs.total(),
              only_if(has_partners, costs.wait), only_if(has_partners, costs.transfer));

  const bool has_rate = has_partners && costs.timed_bytes > 0 && costs.timed_length > 0;
  const double rate = 1e9 * key.members * share_of(costs.timed_bytes, costs.timed_length);
  const std::optional<double> factor = bus_factor(key.kind, key.members);
  table.cells(only_if(has_rate, rate),
              only_if(has_rate && factor && has_all_ranks, rate * factor.value_or(0)));

  const auto last =
      std::ranges::max_element(costs.times_last, {}, [](const auto& one) { return one.second; });
  if (has_partners && last != costs.times_last.end()) {
    table.row(last->first, share_of(last->second, costs.count));
  } else {
    table.row(std::nullopt, std::nullopt);
  }
}

}  // namespace

void answer(Query& query, const pb::CollectiveSummaryRequest& request) {
  const Trace& trace = query.trace();
  const CollectiveSummary summary = kCollectiveCosts.run(
      query, {window_of(request.window()), {query.served(), request.selection()}, process_clocks(query)},
      all_below(trace.collectives().size()), "summing up collectives");
  std::vector<const std::pair<const CollectiveClass, CollectiveCosts>*> rows;
  rows.reserve(summary.rows.size());
  for (const auto& row : summary.rows) rows.push_back(&row);
  std::ranges::stable_sort(rows, std::greater(), [](const auto* row) { return row->second.total(); });

  // Without all ranks a group may be larger than its recorded members, and the bus factor depends on that.
  const bool has_all_ranks =
      std::ranges::count(trace.manifest().warnings, WarningKind("missing_ranks").name(), &Warning::kind) == 0;
  TableWriter table(query, tables::kCollectiveSummary, limit_of(request));
  for (const auto* row : rows) {
    if (table.full()) break;
    write_collective_row(table, trace, row->first, row->second, has_all_ranks);
  }
  table.finish();
}

}  // namespace rankscope
