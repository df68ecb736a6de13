#include "tests/server/formats/mpe/fixture.h"

namespace rankscope::mpe {
namespace {

writer::Slog1 one_thread() {
  return writer::Slog1().thread({}, 1, 1, 0).type(1, "a", "red").type(2, "b", "red");
}

TEST_CASE("SLOG-1's thread table places tracks, and its first entry for a thread stands") {
  writer::Slog1 log;
  log.type(1, "a", "red").thread({0, 4}, 190, 191, 1).thread({0, 9}, 190, 192, 1).thread({2, 4}, 77, 78, 0);
  log.thread({0, 4}, 5, 5, 5).thread({3, 0}, 6, 6, 6);
  for (const writer::Place place : {writer::Place{0, 9}, {0, 4}, {2, 4}, {7, 1}}) log.state(1, place, 0, 5);
  const TraceDump dump = dump_of(log.bytes());
  CHECK(lines_of(dump.tracks, {"host", "thread", "pid", "tid", "rank"}) ==
        Lines{"node 2 4 77 78 0", "node 0 4 190 191 1", "node 0 9 190 192 1", "node 7 1 null null null"});
  CHECK(dump.warning_count("duplicate_thread") == 1);
  CHECK(dump.warning_count("unlisted_thread") == 1);
}

TEST_CASE("SLOG-1's pieces are joined across frames") {
  writer::Slog1 log = one_thread();
  log.state(1, {}, 30, 35, 2).state(1, {}, 0, 4, 1).state(2, {}, 4, 12).state(1, {}, 12, 14, 0);
  log.state(2, {}, 40, 42, 2).state(1, {}, 50, 51, 1).state(2, {}, 55, 60);
  const TraceDump dump = dump_of(log.bytes(GENERATE(3, 100)));
  CHECK(slots_of(dump) == Lines{"0 0 a 0 35000", "0 1 b 4000 12000", "0 0 b 40000 42000", "0 0 a 50000 60000",
                                "0 1 b 55000 60000"});
  CHECK(dump.warning_count("unbegun_state") == 1);
  CHECK(dump.warning_count("unended_state") == 1);
}

TEST_CASE("SLOG-1 cuts an overlap of a microsecond, and moves a longer one") {
  const auto log = one_thread().state(1, {}, 0, 11).state(2, {}, 10, 22).state(1, {}, 20, 30);
  CHECK(slots_of(dump_of(log.bytes())) == Lines{"0 0 a 0 10000", "0 0 b 10000 22000", "1 0 a 20000 30000"});
}

TEST_CASE("SLOG-1 keeps equal records, with the lower type outside") {
  const auto log = one_thread().state(2, {}, 0, 25).state(2, {}, 0, 25).state(1, {}, 0, 25);
  CHECK(slots_of(dump_of(log.bytes())) == Lines{"0 0 a 0 25000", "0 1 b 0 25000", "0 2 b 0 25000"});
}

TEST_CASE("SLOG-1's backward arrows are sent by their destination") {
  auto log = writer::exchange_slog1().type(998, "BACKWARD Arrow", "grey").arrow(998, {0, 0}, {1, 0}, 30, 33);
  CHECK(arrows_of(dump_of(log.bytes())) == Lines{"0 1 6000 24000", "1 0 33000 30000"});
}

TEST_CASE("SLOG-1's arguments are attributes") {
  auto log = one_thread().type(3, "c", "red", {"size", "peer"}).state(3, {}, 0, 1, 3, {4096, UINT32_MAX});
  CHECK(lines_of(dump_of(log.bytes()).slots, {"attributes"}) == Lines{R"({"size":4096,"peer":-1})"});
}

}  // namespace
}  // namespace rankscope::mpe
