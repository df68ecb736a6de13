#include "tests/server/formats/database/database_writer.h"
#include "tests/server/formats/rocprof/databases.h"
#include "tests/serving/damage_sweep.h"
#include "tests/support/encodings.h"

namespace rankscope::rocprof::writer {
namespace {

using namespace testing;
using Catch::Contains;
using database::bytes_of;

TraceDump dump_script(const std::string& script) {
  const ScratchFolder folder;
  return dump_trace({folder.write("results.db", bytes_of(script))});
}

Lines launches_of(const TraceDump& dump) {
  return lines_of(dump.arrows, {"from_process", "to_process", "send_ns", "receive_ns"});
}

TEST_CASE("schemas 3 and 4 of rocpd give calls, GPU work, marks and counters") {
  const TraceDump dump = dump_script(GENERATE(rocpd_3(), rocpd_4()));
  CHECK(dump.format == "rocprof");
  CHECK(lines_of(dump.tracks, {"name", "host", "device"}) ==
        Lines{"app pid 500 / thread 500 node null", "app pid 500 / GPU 3 stream 4 node 3"});
  CHECK(slots_of(dump) == Lines{"0 0 solve A 0 80", "0 1 hipLaunchKernel 10 20", "0 1 hipMemcpy 50 70",
                                "1 0 gemm() 25 40", "1 0 __amd_rocclr_fillBuffer 40 45",
                                "1 0 MEMORY_COPY_DEVICE_TO_HOST 55 65"});
  const Lines attributes = lines_of(dump.slots, {"attributes"});
  CHECK(attributes.at(1) == R"({"name":"\"a\""})");
  CHECK(attributes.at(2) == R"({"sizeBytes":"64","kind":"DtoH"})");
  CHECK(attributes.at(3) == R"({"grid_size_x":256,"SQ_WAVES":5.5})");
  CHECK(launches_of(dump) == Lines{"0 0 10 25", "0 0 50 55"});
  CHECK(lines_of(dump.markers, {"time_ns", "name"}) == Lines{"30 here"});
  CHECK(lines_of(dump.counters, {"name", "unit", "scope"}) == Lines{"power W GPU 3"});
  CHECK(lines_of(dump.counter_values, {"time_ns", "value"}) == Lines{"35 250"});
  CHECK(dump.warnings.empty());
}

TEST_CASE("the rank is that of the innermost launcher") {
  const auto [environment, rank] = GENERATE(table<std::string, std::string>({
      {R"({"SLURM_PROCID":"1","OMPI_COMM_WORLD_RANK":"5"})", "5"},
      {R"({"SLURM_PROCID":"1","RANK":"9","LOCAL_RANK":"1"})", "9"},
      {R"({"SLURM_PROCID":1,"RANK":"9"})", "1"},
      {R"({"PMI_RANK":"-4")", "0"},
  }));
  CHECK(dump_script(rocpd_3({.environment = environment})).tracks.at(0).at("process").text == rank);
}

TEST_CASE("the runs of a merged file keep their ids, and share their host's clock") {
  const TraceDump dump = dump_script(rocpd_3() + rocpd_4({.suffix = "_b2", .start = 2000}));
  CHECK(launches_of(dump) == Lines{"0 0 10 25", "0 0 50 55", "1 1 1010 1025", "1 1 1050 1055"});
  CHECK(dump.warnings.empty());
}

TEST_CASE("the folders of hosts are one trace, in which their first processes start together") {
  const ScratchFolder folder;
  folder.write("a/1_results.db", bytes_of(rocpd_3({.host = "a"})));
  folder.write("a/2_results.db", bytes_of(rocpd_3({.host = "a", .start = 1001})));
  folder.write("b/1_results.db.gz", gzipped(bytes_of(rocpd_3({.host = "b", .start = 9'000'000'000}))));
  const TraceDump dump = dump_trace({folder.path()}, {.ranks = 2});
  CHECK(launches_of(dump) ==
        Lines{"0 0 10 25", "2 2 10 25", "1 1 11 26", "0 0 50 55", "2 2 50 55", "1 1 51 56"});
  CHECK(dump.warning_count("separate_clocks") == 1);
  folder.write("another run/1_results.db", bytes_of(rocpd_3()));
  CHECK_THAT(refusal_of({folder.path()}), Contains("several traces"));
}

TEST_CASE("a newer schema is refused by its number") {
  const ScratchFolder folder;
  const std::string path =
      folder.write("a.db", bytes_of(rocpd_4() + "UPDATE rocpd_metadata_a1 SET value = '5.1'"));
  CHECK_THAT(refusal_of({path}), Contains(path) && Contains("version 5"));
}

TEST_CASE("RPD's operations belong to the process whose range of ids they share") {
  const TraceDump dump = dump_script(kRpd);
  CHECK(lines_of(dump.tracks, {"name", "active_ns"}) ==
        Lines{"pid 30 / thread 30 45", "pid 30 / GPU 2 stream 0 10", "pid 31 / thread 31 30",
              "pid 31 / GPU 3 stream 1 15"});
  CHECK(slots_of(dump) == Lines{"0 0 step 5 50", "0 1 hipLaunchKernel 10 20", "1 0 gemm 25 35",
                                "1 0 Barrier 35 40", "2 0 hipMemcpy 10 40", "3 0 CopyHostToDevice 15 30"});
  CHECK(dump.slots.at(1).at("attributes").text == R"({"gridX":8})");
  CHECK(launches_of(dump) == Lines{"0 0 10 25", "1 1 10 15"});
  CHECK(lines_of(dump.markers, {"time_ns", "name"}) == Lines{"60 step"});
  CHECK(lines_of(dump.counters, {"name", "unit", "scope"}) == Lines{"sclk MHz GPU 2"});
  CHECK(dump.warning_count("bad_time") == 1);
  CHECK(dump.warning_count("bad_value") == 1);
}

TEST_CASE("a cut database gives a warning, or is refused with the place") {
  const std::string bytes = bytes_of(GENERATE(rocpd_3(), kRpd));
  for (const std::size_t offset : spread_offsets(bytes.size() - 20, 10)) {
    CAPTURE(offset);
    const ScratchFolder folder;
    const std::string path = folder.write("cut.db", bytes.substr(0, offset + 16));
    if (const auto dump = dump_unless_refused(path, path)) CHECK(dump->warning_count("cut_file") == 1);
  }
}

}  // namespace
}  // namespace rankscope::rocprof::writer
