#include <cmath>

#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/columns.h"
#include "server/query/selection.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

/// With more events than this in a window, they are not decoded.
constexpr std::uint64_t kMostCounted = 1 << 19;

template <class Record, class Visit>
void for_each_block_beginning_in(const std::vector<RecordTable<Record>>& shards, Interval window,
                                 Visit visit) {
  for (const RecordTable<Record>& table : shards) {
    const auto& blocks = table.blocks();
    std::uint64_t i =
        blocks.count_while([&](const TableBlock& block) { return block.last_begin < window.begin; });
    for (; i < blocks.size() && blocks[i].first_begin < window.end; ++i) visit(table, blocks[i]);
  }
}

/// Spreads the events of blocks evenly over the time in which they begin, in O(1) a block.
class EvenSpread {
 public:
  explicit EvenSpread(const Columns& columns)
      : columns_(columns), counts_(columns.count()), rate_changes_(columns.count()) {}

  void add(const TableBlock& block) {
    const Time begin = std::max(block.first_begin, columns_.window().begin);
    const Time end = std::min(block.last_begin + 1, columns_.window().end);
    if (begin >= end) return;
    const double rate = block.count / (static_cast<double>(block.last_begin - block.first_begin) + 1);
    const std::uint32_t first = columns_.at(begin);
    const std::uint32_t last = columns_.at(end - 1);
    counts_[first] += rate * static_cast<double>(std::min(end, columns_.end_of(first)) - begin);
    if (first == last) return;
    counts_[last] += rate * static_cast<double>(end - columns_.end_of(last - 1));
    rate_changes_[first + 1] += rate;
    rate_changes_[last] -= rate;
  }
  std::vector<std::int64_t> counts() const {
    const double width = static_cast<double>(columns_.window().length()) / columns_.count();
    std::vector<std::int64_t> rounded;
    double rate = 0;
    for (std::uint32_t i = 0; i < columns_.count(); ++i) {
      rate += rate_changes_[i];
      rounded.push_back(std::llround(counts_[i] + rate * width));
    }
    return rounded;
  }

 private:
  const Columns& columns_;
  std::vector<double> counts_;
  std::vector<double> rate_changes_;
};

/// `passes(record)` says whether an event counts. Clears `exact` if it had to estimate.
template <class Record, class Passes>
std::vector<std::int64_t> density_of(const std::vector<RecordTable<Record>>& shards, const Columns& columns,
                                     bool& exact, Passes passes) {
  std::uint64_t total = 0;
  for_each_block_beginning_in(shards, columns.window(),
                              [&](const auto& /*table*/, const TableBlock& block) { total += block.count; });
  // The blocks that the window's ends cut do not count, so that a short window is exact however many shards
  // there are.
  if (total > kMostCounted + 2 * kTableBlockRecords * shards.size()) {
    exact = false;
    EvenSpread spread(columns);
    for_each_block_beginning_in(shards, columns.window(),
                                [&](const auto& /*table*/, const TableBlock& block) { spread.add(block); });
    return spread.counts();
  }
  std::vector<std::int64_t> counts(columns.count());
  for_each_block_beginning_in(shards, columns.window(),
                              [&](const RecordTable<Record>& table, const TableBlock& block) {
                                auto decoder = table.decode(block);
                                for (Record record; decoder.next(record);) {
                                  if (columns.window().contains(record.extent().begin) && passes(record))
                                    ++counts[columns.at(record.extent().begin)];
                                }
                              });
  return counts;
}

}  // namespace

void answer(Query& query, const pb::DensityRequest& request) {
  const Trace& trace = query.trace();
  const Columns columns(bounded_window_of(request.window(), trace.manifest().span), request.columns());
  const PlaceFilter selected(query.served(), request.selection());
  const auto arrow_passes = [&](const Message& arrow) {
    return arrow.kind != ArrowKind::wiring &&
           (selected(arrow.from.process, arrow.from.track) || selected(arrow.to.process, arrow.to.track));
  };
  bool exact = true;
  const auto messages = density_of(trace.messages(), columns, exact, arrow_passes);
  const auto flows = density_of(trace.flows(), columns, exact, arrow_passes);
  const auto collectives = density_of(trace.collectives(), columns, exact, [&](const Collective& collective) {
    return selected(trace, collective);
  });
  const auto markers =
      density_of(trace.markers(), columns, exact, [&](const Marker& marker) { return selected(marker); });

  constexpr unsigned kList = ColumnSpec::kList;
  TableWriter table(query,
                    {{"exact", Kind::boolean},
                     {"messages", Kind::integer, kList},
                     {"flows", Kind::integer, kList},
                     {"collectives", Kind::integer, kList},
                     {"markers", Kind::integer, kList}},
                    {.single = true});
  table.row(exact, messages, flows, collectives, markers);
  table.finish();
}

}  // namespace rankscope
