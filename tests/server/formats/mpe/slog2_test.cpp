#include <limits>

#include "tests/server/formats/mpe/fixture.h"

namespace rankscope::mpe {
namespace {

writer::Slog2 three_topologies() {
  return writer::Slog2()
      .category(1, "a", 1)
      .category(2, "b", 1)
      .category(3, "hop", 2)
      .category(4, "note", 0, 0, {"n="});
}

TEST_CASE("SLOG-2's first map gives ranks and threads") {
  writer::Slog2 log =
      three_topologies().line_map({"NodeID", "ThreadID"}, {{0, 3, 0}, {65536, 3, 1}, {1, 2, 0}});
  for (const std::int32_t line : {65536, 0, 1, 9}) log.primitive(1, {{-2, line}, {2, line}});
  const TraceDump dump = dump_of(log.bytes());
  CHECK(lines_of(dump.tracks, {"rank", "thread"}) == Lines{"2 0", "3 0", "3 1", "null null"});
  CHECK(dump.span == Interval{-2000, 2000});
  CHECK(dump.warning_count("unmapped_line") == 1);
}

TEST_CASE("SLOG-2's composites only group, and the lower category is outside") {
  writer::Slog2 log = three_topologies();
  log.primitive(2, {{0, 0}, {9, 0}}).primitive(1, {{0, 0}, {9, 0}}).primitive(4, {{3, 0}}, {12});
  const TraceDump dump = dump_of(log.primitive(3, {{8, 0}, {4, 1}}).composite(2, 4).bytes());
  CHECK(slots_of(dump) == Lines{"0 0 a 0 9000", "0 1 b 0 9000"});
  CHECK(arrows_of(dump) == Lines{"0 1 8000 4000"});
  CHECK(lines_of(dump.markers, {"time_ns", "name", "attributes"}) == Lines{R"(3000 note {"n":12})"});
}

TEST_CASE("SLOG-2's drawables without a category or a time are counted") {
  writer::Slog2 log = three_topologies().primitive(77, {{0, 0}, {1, 0}}).primitive(1, {{0, 0}});
  log.primitive(1, {{0, 0}, {std::numeric_limits<double>::quiet_NaN(), 0}}).primitive(2, {{0, 0}, {1, 0}});
  const TraceDump dump = dump_of(log.bytes());
  CHECK(slots_of(dump) == Lines{"0 0 b 0 1000"});
  CHECK(dump.warning_count("unknown_drawable") == 2);
  CHECK(dump.warnings.size() == 2);
}

TEST_CASE("an unfinished SLOG-2 is refused") {
  std::string bytes = writer::exchange_slog2().bytes();
  CHECK_THAT(refusal_for(bytes.replace(24, 84, 84, '\0')), Catch::Contains("did not finish"));
}

}  // namespace
}  // namespace rankscope::mpe
