#include <cmath>

#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/even_spread.h"
#include "server/query/fold.h"
#include "server/query/selection.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

/// With more events than this in a window, they are not decoded, unless a selection must be applied.
constexpr std::uint64_t kMostCounted = 1 << 19;

/// Estimates are added up in these parts of an event, since sums of integers do not depend on their order.
constexpr double kPartsOfEvent = 4096;

struct SpreadPlan {
  Columns columns;
  std::vector<Extent> directories;

  auto fields() { return std::tie(columns, directories); }
};

struct Estimate {
  std::vector<std::int64_t> parts;

  void merge(Estimate&& more) {
    parts.resize(std::max(parts.size(), more.parts.size()));
    for (std::size_t i = 0; i < more.parts.size(); ++i) parts[i] += more.parts[i];
  }
  auto fields() { return std::tie(parts); }
};

const Fold<SpreadPlan, Estimate> kSpread("spread", [](const Trace& trace, const SpreadPlan& plan,
                                                      std::span<const Item> shards, Estimate& sum,
                                                      Worker& worker) {
  sum.parts.resize(plan.columns.count());
  for (const Item shard : shards) {
    worker.check();
    const std::vector<double> counts =
        spread_evenly(trace.array<TableBlock>(plan.directories[shard.id]), plan.columns);
    for (std::size_t i = 0; i < counts.size(); ++i) sum.parts[i] += std::llround(counts[i] * kPartsOfEvent);
  }
});

/// Counts the events of one kind in each column.
class Density {
 public:
  Density(Query& query, const Columns& columns, bool may_estimate)
      : query_(query), columns_(columns), may_estimate_(may_estimate) {}

  /// `kind` names the tables that are `shards`, and `passes(record)` says whether an event counts.
  template <class Record, class Passes>
  std::vector<std::int64_t> of(Extent ShardRecord::*kind, const std::vector<RecordTable<Record>>& shards,
                               Passes passes) {
    const Interval window = columns_.window();
    std::uint64_t blocks = 0;
    for (const RecordTable<Record>& table : shards) {
      const auto [first, end] = blocks_beginning_in(table.blocks(), window);
      // Those that the window's ends cut do not count, so a short window is exact with any number of shards.
      blocks += std::max<std::uint64_t>(end - first, 2) - 2;
    }
    if (may_estimate_ && blocks * kTableBlockRecords > kMostCounted) return estimate(kind);

    std::vector<std::int64_t> counts(columns_.count());
    for (const RecordTable<Record>& table : shards) {
      for (auto [block, end] = blocks_beginning_in(table.blocks(), window); block < end; ++block) {
        query_.executor().check();
        auto decoder = table.decode(table.blocks()[block]);
        for (Record record; decoder.next(record);) {
          if (window.contains(record.extent().begin) && passes(record))
            ++counts[columns_.at(record.extent().begin)];
        }
      }
    }
    return counts;
  }
  bool exact() const { return exact_; }

 private:
  std::vector<std::int64_t> estimate(Extent ShardRecord::*kind) {
    exact_ = false;
    SpreadPlan plan{columns_};
    for (const ShardRecord& shard :
         query_.trace().array<ShardRecord>(query_.trace().manifest().shards).all()) {
      if ((shard.*kind).size > 0) plan.directories.push_back(shard.*kind);
    }
    std::vector<std::int64_t> counts = kSpread.run(query_, plan, all_below(plan.directories.size())).parts;
    for (std::int64_t& count : counts) count = std::llround(static_cast<double>(count) / kPartsOfEvent);
    return counts;
  }

  Query& query_;
  Columns columns_;
  bool may_estimate_;
  bool exact_ = true;
};

}  // namespace

void answer(Query& query, const pb::DensityRequest& request) {
  const Trace& trace = query.trace();
  const Columns columns(bounded_window_of(request.window(), trace.manifest().span), request.columns());
  const PlaceFilter selected(query.served(), request.selection());
  const auto arrow_passes = [&](const Message& arrow) {
    return arrow.kind != ArrowKind::wiring &&
           (selected(arrow.from.process, arrow.from.track) || selected(arrow.to.process, arrow.to.track));
  };
  Density density(query, columns, selected.passes_all());
  const auto messages = density.of(&ShardRecord::messages, trace.messages(), arrow_passes);
  const auto flows = density.of(&ShardRecord::flows, trace.flows(), arrow_passes);
  const auto collectives =
      density.of(&ShardRecord::collectives, trace.collectives(),
                 [&](const Collective& collective) { return selected(trace, collective); });
  const auto markers = density.of(&ShardRecord::markers, trace.markers(),
                                  [&](const Marker& marker) { return selected(marker); });

  TableWriter table(query, tables::kDensity);
  table.row(density.exact(), messages, flows, collectives, markers);
  table.finish();
}

}  // namespace rankscope
