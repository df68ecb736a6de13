#include <catch2/catch.hpp>
#include <random>

#include "proto/rankscope.pb.h"
#include "server/model/sink.h"
#include "server/query/even_spread.h"
#include "tests/serving/local_server.h"
#include "tests/support/scratch.h"

namespace rankscope {

TEST_CASE("the estimated density is that of spreading every block by itself") {
  const auto seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto between = [&](Time low, Time high) { return std::uniform_int_distribution(low, high)(random); };
  std::vector<TableBlock> blocks(between(1, 300));
  Time now = between(-500, 500);
  for (TableBlock& block : blocks) {
    block = {.first_begin = now += between(0, 20) == 0 ? 300 : between(0, 2), .count = kTableBlockRecords};
    block.last_begin = now += between(0, 20) == 0 ? 300 : between(0, 3);
    block.latest_end = block.reach = block.last_begin;
  }
  blocks.back().count = static_cast<std::uint32_t>(between(1, kTableBlockRecords));
  const testing::ScratchFolder folder;
  CheckedFileWriter writer(folder.path() / "table", 0, 1);
  writer.append(blocks);
  writer.finish();
  const CheckedFile file(folder.path() / "table");

  const Time begin = between(-600, now);
  const Columns columns({begin, begin + between(1, now + 600)}, static_cast<std::uint32_t>(between(1, 50)));
  std::vector<double> expected(columns.count());
  for (const TableBlock& block : blocks) {
    for (Time time = block.first_begin; time <= block.last_begin; ++time) {
      if (columns.window().contains(time))
        expected[columns.at(time)] +=
            block.count / static_cast<double>(block.last_begin - block.first_begin + 1);
    }
  }
  CHECK_THAT(spread_evenly({file, 0, blocks.size()}, columns), Catch::Approx(expected).margin(1e-6));
}

TEST_CASE("the density of too many events to count is estimated from every shard, unless some are selected") {
  constexpr Time kEach = 200'000;
  testing::ServerSetup setup{.ranks = GENERATE(1, 3), .parts = 4};
  // Process p has a marker in each nanosecond of quarter p, but process 0 has its own in the last quarter.
  setup.script = [](std::size_t part, TraceSink& sink) {
    const TrackRef track = sink.add_track(
        {.process = sink.add_process({.rank = static_cast<std::uint32_t>(part)})}, Arrival::in_order);
    sink.enter(track, 0, sink.function("main"));
    sink.leave(track, 4 * kEach);
    const auto name = sink.text("mark");
    const Time begin = part == 0 ? 3 * kEach : static_cast<Time>(part) * kEach;
    for (Time time = begin; time < begin + kEach; ++time) sink.marker({time, track}, name);
  };
  testing::LocalServer server({"markers"}, setup);
  pb::Request request;
  request.mutable_density()->set_columns(4);
  const testing::Record answer = server.table(request).at(0);
  CHECK(answer.at("exact").integer == 0);
  const std::array<Time, 4> expected{0, kEach, kEach, 2 * kEach};
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(std::abs(answer.at("markers").list.at(i).integer - expected[i]) <= kTableBlockRecords);

  pb::Range& process = *request.mutable_density()->mutable_selection()->add_processes();
  process.set_first(1);
  process.set_last(1);
  request.mutable_density()->mutable_window()->set_to_ns(4 * kEach);
  const testing::Record of_one = server.table(request).at(0);
  CHECK(of_one.at("exact").integer == 1);
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(of_one.at("markers").list.at(i).integer == (i == 1 ? kEach : 0));
}

}  // namespace rankscope
