#include <catch2/catch.hpp>

#include "tests/server/formats/xplane/plane_writer.h"
#include "tests/serving/damage_sweep.h"
#include "tests/serving/read_meanings.h"
#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope::xplane::writer {
namespace {

using Catch::Contains;
using testing::dump_trace;
using testing::Lines;
using testing::lines_of;
using testing::roles_in;
using testing::ScratchFolder;
using testing::slots_of;
using testing::TraceDump;

TraceDump dump_file(std::string_view bytes, const testing::ServerSetup& setup = {}) {
  const ScratchFolder folder;
  return dump_trace({folder.write("profile", bytes)}, setup);
}

std::string host(const std::vector<Event>& events, std::int64_t timestamp_ns = 0) {
  return Plane("/host:CPU").line(1, "main", events, timestamp_ns).bytes();
}

TEST_CASE("a GPU's profile gives the same whole, divided among ranks, and compressed") {
  const ScratchFolder folder;
  const bool compressed = GENERATE(false, true);
  const std::string path = folder.write("a", compressed ? testing::gzipped(gpu_run()) : gpu_run());
  CHECK(testing::can_be_divided({path}));
  const TraceDump dump = dump_trace({path}, {.ranks = GENERATE(1, 2, 3), .options = {.stripe_bytes = 10}});
  CHECK(dump.format == "xplane");
  CHECK(dump.warnings.empty());
  CHECK(lines_of(dump.tracks, {"name", "kind", "device", "host", "pid"}) ==
        Lines{"a / worker main null node 77", "a / pool thread null node 77",
              "a / /device:GPU:3 Stream #7(Compute) gpu 3 node null",
              "a / /device:GPU:3 Steps gpu 3 node null", "a / /device:GPU:3 XLA Modules gpu 3 node null",
              "a / /device:GPU:3 XLA Ops other null node null"});
  CHECK(lines_of(dump.arrows, {"from_track", "to_track", "send_ns", "receive_ns"}) ==
        Lines{"0 1 0 4", "0 2 10 20", "0 2 13 40"});
  CHECK(lines_of(dump.markers, {"name", "track", "time_ns"}) == Lines{"MemoryAllocation 1 6"});
  CHECK(lines_of(dump.counters, {"scope", "unit", "samples"}) == Lines{"bfc bytes 1"});
  CHECK(roles_in(path, Side::host, {"train", "add", "H2D", "run", "0"}) ==
        Lines{"step", "launch", "launch_copy", "work", "step"});
  CHECK(roles_in(path, Side::gpu, {"add", "H2D", "jit_f", "0"}) ==
        Lines{"kernel", "copy", "annotation", "annotation"});
}

TEST_CASE("a compressed profile that is unpacked for its shares gives the same places of damage") {
  const std::string packed = testing::gzipped(gpu_run().substr(0, gpu_run().size() - 30));
  const bool is_gzip_cut = GENERATE(false, true);
  const ScratchFolder folder;
  const std::string path = folder.write("a", packed.substr(0, packed.size() - (is_gzip_cut ? 4 : 0)));
  const TraceDump dump = dump_trace({path}, {.ranks = 3, .options = {.stripe_bytes = 10}});
  CHECK_THAT(dump.warnings.at("cut_short").message, Contains(path + ", decompressed"));
  CHECK(dump.warning_count("damaged_compression") == (is_gzip_cut ? 1 : 0));
  CHECK(difference(dump, dump_trace({path})).empty());
}

TEST_CASE("a TPU's cores are devices, whose operations are work and meet in collectives") {
  const ScratchFolder folder;
  const std::string path = folder.write("a", tpu_run());
  const TraceDump dump = dump_trace({path}, {.ranks = GENERATE(1, 3)});
  CHECK(dump.warnings.empty());
  CHECK(lines_of(dump.tracks, {"device"}) == Lines{"0", "0", "1", "1"});
  CHECK_THAT(slots_of(dump), Contains(Lines{"0 0 loop 0 3000000000", "0 1 copy-start.1 20 20"}));
  CHECK(lines_of(dump.collectives, {"operation", "members", "begin_ns", "end_ns"}) ==
        Lines{"allreduce 2 1 10"});
  CHECK(roles_in(path, Side::gpu, {"loop", "fusion.2", "psum.1", "copy-done.1", "async-copy"}) ==
        Lines{"annotation", "kernel", "communication_kernel", "copy", "annotation"});
}

TEST_CASE("begins and ends are each rounded once, and lines have their own starts") {
  const TraceDump dump = dump_file(Plane("/host:CPU")
                                       .line(1, "main", {{"a", -1'500, 1'999}, {"b", 1'499, 1'001}}, 100)
                                       .line(1, "again", {{"c", 0, 1}}, kStart + 200)
                                       .bytes() +
                                   environment());
  CHECK(slots_of(dump) == Lines{"0 0 a 0 1", "0 0 b 2 4", "0 0 c 101 101"});
}

TEST_CASE("attributes are the kind's stats and the event's, in any bytes") {
  const TraceDump dump = dump_file(
      Plane("/host:CPU")
          .describe("f:F", "F", {{"flops", -3}})
          .line(1, "main", {{"f:F", 0, 1000, {{"_hidden", 1}, {"op", "@caf\xe9"}}}, {"f:F", 2000, 1000}})
          .bytes());
  CHECK(lines_of(dump.slots, {"function", "attributes"}) ==
        Lines{R"(F {"long_name":"f:F","flops":-3,"op":"café"})", R"(F {"long_name":"f:F","flops":-3})"});
}

TEST_CASE("a consumer follows the latest producer before it") {
  const Stats produces{{"_p", 1}};
  const Stats consumes{{"_c", 1}};
  const TraceDump dump = dump_file(host({{"c", 9000, 1, consumes},
                                         {"c", 5000, 1, consumes},
                                         {"p", 5000, 1, produces},
                                         {"c", 3000, 1, consumes},
                                         {"p", 1000, 1, produces},
                                         {"other type", 7000, 1, {{"_ct", 2}, {"_c", 1}}},
                                         {"c", 0, 1, consumes}}));
  CHECK(lines_of(dump.arrows, {"send_ns", "receive_ns"}) == Lines{"1 3", "5 5", "5 9"});
  CHECK(dump.warning_count("unmatched_flow") == 2);
}

TEST_CASE("a log folder stands for its latest run, whose hosts keep their own starts") {
  const ScratchFolder folder;
  const auto write = [&](const std::string& name, std::string_view bytes) {
    folder.write("train/plugins/profile/2026_01_01_" + name, bytes);
  };
  write("09_00_00/old.xplane.pb", host({{"old", 0, 1000}}));
  write("09_59_59/n10.xplane.pb", host({{"a", 0, 1000}}) + environment(kStart + 50));
  write("10_00_00/n2.xplane.pb", host({{"a", 0, 1000}}) + environment());
  write("10_00_00/n2.trace.json.gz", testing::gzipped(R"([{"ph":"X","name":"a","ts":1,"dur":1}])"));
  write("10_00_00/n3.xplane.pb", "");
  const TraceDump dump = dump_trace({folder.path() / GENERATE("", "train", "train/plugins/profile")});
  CHECK(slots_of(dump) == Lines{"0 0 a 50 51", "1 0 a 0 1"});
  CHECK(lines_of(dump.tracks, {"host"}) == Lines{"n10", "n2"});
  CHECK_THAT(dump.warnings.at("several_runs").message, Contains("09_00_00"));
  CHECK_THAT(dump.warnings.at("skipped_file").message, Contains("n3.xplane.pb"));
  CHECK(dump.warnings.size() == 2);
}

TEST_CASE("ranks come from the names of files or of log folders") {
  const ScratchFolder folder;
  const std::string profile = host({{"a", 0, 1000}}) + environment();
  folder.write("rank4/plugins/profile/1/n.xplane.pb", profile);
  folder.write("rank6/plugins/profile/1/n.xplane.pb", profile);
  CHECK(lines_of(dump_trace({folder.path() / "rank4", folder.path() / "rank6"}).tracks, {"process"}) ==
        Lines{"4", "6"});
  CHECK(lines_of(dump_trace({folder.write("rank-2.xplane.pb", profile)}).tracks, {"process"}) == Lines{"2"});
}

TEST_CASE("a file that has lost its start is shown with the others, and says so") {
  const ScratchFolder folder;
  const std::string profile = host({{"a", 0, 1000}}) + environment();
  folder.write("a", profile);
  folder.write("b", profile.substr(0, profile.size() - 5));
  const TraceDump dump = dump_trace({folder.path()});
  CHECK(slots_of(dump) == Lines{"0 0 a 0 1", "1 0 a 0 1"});
  CHECK(dump.warning_count("separate_clocks") == 1);
  CHECK(dump.warning_count("cut_short") == 1);
}

TEST_CASE("a cut plane keeps its events under numbered names") {
  const std::string whole = host({{"first", 0, 1000}, {"second", 2000, 1000}});
  const std::string cut = whole.substr(0, whole.find("second"));
  const TraceDump dump = dump_file(GENERATE(false, true) ? testing::gzipped(cut) : cut);
  CHECK(slots_of(dump) == Lines{"0 0 first 0 1", "0 0 event 2 of /host:CPU 2 3"});
  CHECK_THAT(dump.warnings.at("cut_short").message, Contains("byte " + std::to_string(cut.size())));
  CHECK(dump.warning_count("unknown_name") == 1);
}

TEST_CASE("what is skipped is counted, and damage ends with its event or line") {
  const Proto sound = Proto().number(1, 1).number(3, 1000);
  Proto broken = Proto().number(1, 2).text(4, "\xff").message(4, Proto().number(1, 1).number(5, 3));
  broken.message(4, sound).bytes += "\x07 and the rest";
  const TraceDump dump = dump_file(Plane("/host:CPU")
                                       .raw_line(broken)
                                       .line(3, "late", {{"a", 0, 1000}}, INT64_MAX)
                                       .line(4, "main", {{"a", 0, 1000}})
                                       .bytes() +
                                   Proto().text(3, "buffer full").bytes + std::string(30, '\x07'));
  CHECK(dump.slot_count == 2);
  for (const char* kind : {"damaged_event", "skipped_total", "damaged_track", "bad_time", "trailing_bytes"})
    CHECK(dump.warning_count(kind) == 1);
  CHECK_THAT(dump.warnings.at("profiler_message").message, Contains("buffer full"));
}

TEST_CASE("any cut or changed byte gives a trace or a refusal, and no cut goes unnoticed") {
  const ScratchFolder folder;
  const std::string whole = gpu_run();
  for (const std::size_t offset : testing::spread_offsets(whole.size(), 12)) {
    CAPTURE(offset);
    const std::string cut = folder.write("cut", whole.substr(0, offset));
    const auto dump = testing::dump_unless_refused(cut, cut, true);
    CHECK((offset < 20 || (dump && dump->warning_count("cut_short") == 1)));
    const std::string changed = folder.write("changed", testing::flipped(whole, offset));
    testing::dump_unless_refused(changed, changed, true);
  }
}

}  // namespace
}  // namespace rankscope::xplane::writer
