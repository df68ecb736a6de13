#include <random>

#include "tests/server/formats/mpe/fixture.h"
#include "tests/serving/early_preview.h"
#include "tests/support/encodings.h"

namespace rankscope::mpe {
namespace {

writer::Clog2 two_states() {
  return writer::Clog2().define_state(600, "a", "red").define_state(602, "b", "red");
}

TEST_CASE("CLOG2 closes the latest start, and moves states that cross") {
  writer::Clog2 log = two_states();
  log.event(0, {}, 600)
      .event(1, {}, 600)
      .event(2, {}, 601)
      .event(3, {}, 602)
      .event(4, {}, 601)
      .event(6, {}, 603);
  CHECK(slots_of(dump_of(log.bytes())) == Lines{"0 0 a 0 4000", "0 1 a 1000 2000", "1 0 b 3000 6000"});
}

TEST_CASE("of CLOG2's equal intervals the one started first is outside") {
  const auto log = two_states().event(0, {}, 602).event(0, {}, 600).event(5, {}, 601).event(5, {}, 603);
  CHECK(slots_of(dump_of(log.bytes())) == Lines{"0 0 b 0 5000", "0 1 a 0 5000"});
}

TEST_CASE("CLOG2's stray ends are dropped, and open starts end with their thread") {
  const auto log = two_states().event(0, {}, 603).event(1, {}, 600).event(7, {}, 5000).event(9, {1}, 5000);
  const TraceDump dump = dump_of(log.bytes());
  CHECK(slots_of(dump) == Lines{"0 0 a 1000 7000"});
  CHECK(lines_of(dump.markers, {"time_ns", "name"}) == Lines{"7000 event 5000", "9000 event 5000"});
  CHECK(dump.warning_count("unbegun_state") == 1);
  CHECK(dump.warning_count("unended_state") == 1);
}

TEST_CASE("CLOG2 folds communicators, and matches messages in order across threads") {
  const writer::Member zero{1, 0, 5};
  const writer::Member one{0, 0, 5};
  const writer::Member helper{0, 1, 5};
  writer::Clog2 log = two_states().member(zero, 0).member(one, 1).host(0, "north").host(1, "south");
  log.event(0, {0}, 600).event(0, helper, 600).send(1, zero, one, 3, 10).send(2, zero, one, 3, 20);
  log.receive(3, helper, zero, 3).receive(4, one, zero, 3).send(5, zero, one, 4, 30);
  const TraceDump dump = dump_of(log.event(6, zero, 601).event(7, {1, 1}, 601).bytes());
  CHECK(lines_of(dump.tracks, {"process", "thread", "host"}) == Lines{"0 0 north", "1 1 south"});
  CHECK(lines_of(dump.arrows, {"from_track", "to_track", "to_process", "receive_ns", "bytes"}) ==
        Lines{"0 1 1 3000 10", "0 null 1 4000 20"});
  CHECK(dump.warnings.size() == 1);
}

TEST_CASE("CLOG2's cargo becomes attributes, the end's before the start's") {
  const auto cargo = [](int step) {
    return testing::ByteWriter().u32(step).f64(0.5).u16(2).raw("o\"").bytes();
  };
  writer::Clog2 log;
  log.define_state(600, "a", "red", "step=%d, %E why: %s").define_event(5000, "note", "%l %l %l %l %l");
  const TraceDump dump = dump_of(log.event(0, {}, 600, cargo(1))
                                     .event(1, {}, 601, cargo(-2))
                                     .event(2, {}, 5000, std::string(1, '\0'))
                                     .bytes());
  CHECK(lines_of(dump.slots, {"attributes"}) == Lines{R"({"step":-2,"value 2":0.5,"why":"o\""})"});
  CHECK(lines_of(dump.markers, {"name", "attributes"}) ==
        Lines{R"(note {"value 1":0,"value 2":0,"value 3":0,"value 4":0})"});
}

TEST_CASE("a cut CLOG2 keeps MPI's states, by number") {
  const std::string bytes = writer::exchange_clog2().bytes();
  const TraceDump dump = dump_of(bytes.substr(0, bytes.find("Light Blue")));
  CHECK(lines_of(dump.slots, {"function"}) == Lines{"main", "MPI_state_5", "main", "MPI_state_6"});
  CHECK(dump.warning_count("cut_file") == 1);
}

TEST_CASE("the preview of a CLOG2 has MPI's calls, by name if it can skip to their definitions") {
  constexpr int kCalls = 100'000;  // More than a decompressor reads ahead.
  std::mt19937 random(1);
  writer::Clog2 log;
  for (int call = 0; call < kCalls; ++call)
    log.event(2 * call, {}, 10, std::to_string(random()))
        .event(2 * call + 1, {}, 11, std::to_string(random()));
  const std::string bytes = log.define_state(10, "MPI_Send", "red").bytes();
  const bool compressed = GENERATE(false, true);
  const testing::ScratchFolder folder;
  const auto preview =
      testing::early_preview(folder.write("run", compressed ? testing::gzipped(bytes) : bytes), 50'000);
  REQUIRE(preview != nullptr);
  REQUIRE(preview->functions().size() == 1);
  CHECK(preview->function_name(0) == (compressed ? "MPI_state_5" : "MPI_Send"));
  CHECK(preview->manifest().counts.steps < kCalls);
  CHECK(preview->manifest().counts.markers == 0);
}

TEST_CASE("a block of zeros costs CLOG2 only that block") {
  std::string bytes = writer::exchange_clog2().bytes();
  bytes.replace(1024, writer::Clog2::kBlockBytes, writer::Clog2::kBlockBytes, '\0');
  const TraceDump dump = dump_of(bytes);
  CHECK(lines_of(dump.slots, {"function"}) == Lines{"send", "receive"});
  CHECK(dump.warning_count("damaged_block") == 1);
}

TEST_CASE("CLOG2 files that cannot be read are named") {
  std::string bytes = writer::exchange_clog2().bytes();
  CHECK_THAT(refusal_for(testing::replaced(bytes, "02.44", "02.43")), Catch::Contains("CLOG-02.43"));
  bytes.replace(bytes.rfind("TRUE "), 5, "FALSE");
  CHECK_THAT(refusal_for(bytes), Catch::Contains("never merged"));
}

}  // namespace
}  // namespace rankscope::mpe
