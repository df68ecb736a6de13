#include "server/store/sampled_row.h"

#include <catch2/catch.hpp>
#include <random>

#include "server/base/pack.h"

namespace rankscope {

TEST_CASE("each stretch of a provisional row shows a record that holds within it") {
  const unsigned seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  // Record i has the context i + 1. Long pauses make even spacing a bad guess.
  const std::uint32_t count = 2 + random() % 600;
  std::vector<ContextRecord> contexts{{kNone, kNone}};
  std::vector<RecordId> table;
  std::vector<Time> times;
  std::string file;
  for (std::uint32_t i = 0; i < count; ++i) {
    times.push_back((i == 0 ? 300 : times.back()) + (random() % 100 == 0 ? 5000 : random() % 20));
    file += pack(std::pair(times.back(), i + 1));
    contexts.push_back({kIdle, i});
    table.push_back({i + 1, i + 1});
  }
  const CallTree tree(contexts, std::vector<Meaning>(count));
  const RecordIds ids(table, tree.size());
  const SourceRecords records({.time_mask = UINT64_MAX}, file, 0, count);
  const Interval span{times.front(), times.back()};

  const CellRange range{static_cast<int>(random() % 6), static_cast<std::int64_t>(random() % 50), 1024};
  const std::uint32_t width = 1U << random() % 6;
  Row row(CellPlanes::needed_for(tree), range.count);
  RowSampler{tree, ids, range}.paint(records, span, range.count / width, row);

  REQUIRE(row.size() == range.count);
  for (std::uint32_t cell = 0; cell < range.count; cell += width) {
    const Interval stretch{(range.first + cell) << range.level, (range.first + cell + width) << range.level};
    const ContextId shown = row.planes()[cell].context;
    REQUIRE((shown != kIdle) == span.contains((range.first + cell + width / 2) << range.level));
    if (shown != kIdle) REQUIRE(stretch.holds({times.at(shown - 1), times.at(shown)}));
  }
}

}  // namespace rankscope
