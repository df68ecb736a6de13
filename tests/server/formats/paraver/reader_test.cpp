#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "tests/server/formats/paraver/runs.h"
#include "tests/serving/damage_sweep.h"
#include "tests/serving/read_meanings.h"
#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope::paraver::writer {
namespace {

using Catch::Contains;
using testing::dump_trace;
using testing::Lines;
using testing::lines_of;
using testing::roles_in;
using testing::ScratchFolder;
using testing::slots_of;
using testing::TraceDump;

const std::string kTwoTasks = "#Paraver (01/02/2026 at 10:30):100_ns:1:1:2(1:1,1:1)\n";

std::string write_run(const ScratchFolder& folder, std::string_view run, std::string_view labels = kLabels,
                      std::string_view rows = kRows) {
  folder.write("a.pcf", labels);
  folder.write("a.row", rows);
  return folder.write("a.prv", run);
}

TraceDump dump_run(std::string_view run, std::string_view labels = kLabels,
                   const testing::ServerSetup& setup = {}) {
  const ScratchFolder folder;
  return dump_trace({write_run(folder, run, labels)}, setup);
}

TEST_CASE("an MPI run has calls, states, messages, collectives, counters and markers") {
  const TraceDump dump = dump_run(kMpiRun);
  CHECK(dump.format == "paraver");
  CHECK(dump.warnings.empty());
  CHECK(lines_of(dump.tracks, {"name", "kind", "host", "pid"}) ==
        Lines{"rank 0 main a 77", "rank 0 / states other a 77", "rank 1 main b null",
              "rank 1 / states other b null"});
  CHECK(slots_of(dump) == Lines{"0 0 MPI_Isend 40 42", "0 0 MPI_Reduce 70 72", "0 0 MPI_Iallreduce 80 81",
                                "1 0 Running 0 100", "2 0 MPI_Irecv 10 12", "2 0 MPI_Wait 20 50",
                                "2 0 MPI_Reduce 60 75", "3 0 Running 5 20", "3 0 Waiting a message 20 50"});
  CHECK(lines_of(dump.slots, {"attributes"}).front() == R"({"Caller at level 1":"main"})");
  CHECK(dump.file_colors.at("Running") == 0x0010ff);
  CHECK(lines_of(dump.arrows, {"from_track", "to_track", "send_ns", "receive_ns", "bytes", "tag"}) ==
        Lines{"0 2 40 50 64 7"});
  CHECK(lines_of(dump.collectives, {"operation", "root", "members", "bytes"}) == Lines{"reduce 1 2 16"});
  CHECK(lines_of(dump.counter_values, {"name", "time_ns", "value"}) ==
        Lines{"PAPI_TOT_INS 0 0", "PAPI_TOT_INS 40 300", "PAPI_TOT_INS 42 320"});
  CHECK_THAT(lines_of(dump.markers, {"name", "track", "attributes"}),
             Contains(Lines{R"(Phase 2 {"value":-3})"}));
}

TEST_CASE("a region encloses its function, and the serial part before it belongs to the main thread") {
  const ScratchFolder folder;
  const std::string path = write_run(folder, kOpenMpRun);
  const TraceDump dump = dump_trace({path});
  CHECK(slots_of(dump) == Lines{"0 0 Parallel (OMP) 50 90", "0 1 solve.omp_fn.0 50 90",
                                "0 2 OpenMP barrier 60 80", "1 0 solve.omp_fn.0 50 90",
                                "1 1 OpenMP taskwait 70 75", "2 0 Running 0 100"});
  CHECK(dump.slot_count == 6);
  CHECK(lines_of(dump.tracks, {"kind", "begin_ns", "end_ns"}) ==
        Lines{"main 0 100", "thread 50 90", "other 0 100"});
  CHECK(
      roles_in(path, Side::host, {"Parallel (OMP)", "solve.omp_fn.0", "OpenMP barrier", "OpenMP taskwait"}) ==
      Lines{"thread_barrier", "task", "thread_barrier", "thread_barrier"});
}

TEST_CASE("streams are devices, and lines to them are launches") {
  const ScratchFolder folder;
  const std::string path = write_run(folder, kGpuRun, kLabels, kGpuRows);
  const TraceDump dump = dump_trace({path});
  CHECK(dump.warnings.empty());
  CHECK(lines_of(dump.tracks, {"kind", "device"}) == Lines{"main null", "gpu 1"});
  CHECK(lines_of(dump.arrows, {"kind", "from_track", "send_ns", "receive_ns"}) ==
        Lines{"flow 0 10 20", "flow 1 50 52", "flow 0 62 70"});
  CHECK(roles_in(path, Side::gpu, {"saxpy", "cudaMemcpy"}) == Lines{"kernel", "copy"});
}

TEST_CASE("the header gives the unit, and numbers the tasks of later applications on") {
  const auto [suffix, separator, end] = GENERATE(
      table<std::string, std::string, int>({{"", ":", 2000}, {"_us", ",", 2000}, {"_ns", ",3:", 2}}));
  const TraceDump dump = dump_run(fmt::format(
      "#Paraver (1/2/04 at 1:30):9{}:1:2:2(1:1,1:1){}1(1:1),4\n1:0:2:1:1:0:2:9\n", suffix, separator));
  CHECK(lines_of(dump.tracks, {"process"}) == Lines{"2"});
  CHECK(slots_of(dump) == Lines{fmt::format("0 0 State 9 0 {}", end)});
}

TEST_CASE(
    "without labels calls are numbered, and where the labels know no calls the states are the threads") {
  const TraceDump bare = dump_run(kMpiRun, "");
  CHECK(slots_of(bare).front() == "0 0 Type 50000001 1 40 42");
  CHECK_THAT(bare.warnings.at("unknown_name").message, Contains("a.pcf"));
  const TraceDump simulated = dump_run(
      kTwoTasks + "1:1:1:1:1:0:9:4\n1:1:1:2:1:0:9:3\n3:1:1:1:1:0:0:1:1:2:1:0:9:8:1\n", "STATES\n1 Running\n");
  CHECK(lines_of(simulated.tracks, {"kind"}) == Lines{"main", "main"});
  CHECK(lines_of(simulated.arrows, {"from_track", "to_track"}) == Lines{"0 1"});
}

TEST_CASE("an excerpt that begins inside one task's collective does not shift the others") {
  std::string run = "#Paraver (1/2/26 at 1:30):9000000_ns:1:1:2(1:1,1:1)\n#2026:CUTTER:RUNAPP:\"a\":5:5:9\n";
  const auto barrier = [&](int task, int begin, int end) {
    run +=
        fmt::format("2:1:1:{0}:1:{1}:50000002:5:50100004:1\n2:1:1:{0}:1:{2}:50000002:0\n", task, begin, end);
  };
  run += "2:1:1:1:1:200:50000002:0\n";
  barrier(2, 100, 200);
  for (const int time : {1'000'000, 2'500'000, 7'000'000}) {
    barrier(1, time, time + 200);
    barrier(2, time + 100, time + 200);
  }
  const TraceDump dump = dump_run(run);
  CHECK(lines_of(dump.collectives, {"members", "begin_ns"}) ==
        Lines{"1 100", "2 1000000", "2 2500000", "2 7000000"});
  CHECK(dump.warning_count("end_without_begin") == 1);
}

TEST_CASE("a file gives the same trace and warnings however its tasks are divided, also compressed") {
  // It is cut short, which only the last task shows. Markers share their times, and warnings their kinds.
  std::string run = "#Paraver (1/2/26 at 1:30):100000_ns:1:1:3(1:1,1:1,1:1)\n2:1:1:3:1:0:40000001:1\n";
  for (int time = 0; time < 6000; time += 100) {
    for (const int task : {3, 1, 2}) {
      run += fmt::format(
          "1:1:1:{0}:1:{1}:{2}:1\n2:1:1:{0}:1:{1}:50000001:3\n3:1:1:{0}:1:{1}:{1}:1:1:{4}:1:{1}:{2}:"
          "{1}:0\n2:1:1:{0}:1:{2}:50000001:0:50000002:5:50100004:1\n2:1:1:{0}:1:{3}:50000002:0:7:{0}\n",
          task, time, time + 10 + task, time + 50, task % 3 + 1);
    }
  }
  run += "1:1:1:2:1:5\nwhat\n3:1:1:3:1:5\n2:1:1:3:1:6000:50000001:0\n2:1:1:1:1:6000:50000001:0:50000002:5\n";
  const ScratchFolder folder;
  const std::string path =
      write_run(folder, GENERATE(false, true) ? testing::gzipped(run) : run,
                fmt::format("{}\nEVENT_TYPE\n0 7 {}\n", kLabels, std::string(kMaxNameBytes + 1, 'x')));
  CHECK(testing::can_be_divided({path}));
  const TraceDump whole = dump_trace({path});
  CHECK(difference(whole, dump_trace({path}, {.ranks = GENERATE(2, 3), .options = {.stripe_bytes = 100}}))
            .empty());
  CHECK(whole.arrows.size() == 180);
  CHECK(whole.markers.size() == 181);
  CHECK(whole.warning_count("cut_short") == 1);
  CHECK(whole.warning_count("end_without_begin") == 2);
  CHECK(whole.warning_count("name_too_long") == 1);
  CHECK(whole.warning_count("damaged_line") == 3);
}

TEST_CASE("the threads of one task are divided, unless the trace has collectives or GPU streams") {
  const std::string labels = testing::replaced(kLabels, "9   50000002    MPI Collective Comm\n", "");
  // The last two threads have counters of one name, and no calls that would make them tracks.
  std::string run = "#Paraver (1/2/26 at 1:30):1000_ns:1:1:1(5:1)\n";
  for (int time = 0; time < 1000; time += 100) {
    run += fmt::format("2:1:1:1:4:{0}:42000050:4\n2:1:1:1:5:{0}:42000050:5\n", time);
    for (const int thread : {3, 1, 2}) {
      run += fmt::format(
          "1:1:1:1:{0}:{1}:{2}:1\n2:1:1:1:{0}:{1}:60000005:1:1000:{0}\n3:1:1:1:{0}:{1}:{1}:1:1:1:{3}:{1}:{2}:"
          "8:0\n"
          "2:1:1:1:{0}:{2}:60000005:0:60000022:0\n",
          thread, time, time + 10 + thread, thread % 3 + 1);
    }
  }
  const ScratchFolder folder;
  const auto shares = [&](std::string_view its_labels, std::string_view rows) {
    const auto reader = open_reader({write_run(folder, run, its_labels, rows)}, {});
    reader->part_sizes();
    return reader->division(0, 8).shares;
  };
  CHECK(shares(kLabels, kRows) == 1);
  CHECK(shares(labels, kGpuRows) == 1);
  CHECK(shares(labels, kRows) == 5);
  const TraceDump whole = dump_trace({folder.path()});
  CHECK(difference(whole,
                   dump_trace({folder.path()}, {.ranks = GENERATE(2, 4), .options = {.stripe_bytes = 100}}))
            .empty());
  CHECK((whole.arrows.size() == 30 && whole.markers.size() == 30 && whole.counters.size() == 2));
  CHECK(whole.warning_count("end_without_begin") == 30);
}

TEST_CASE("every ordinary form of the files gives the same") {
  const Lines plain = slots_of(dump_run(kMpiRun));
  const auto labels = testing::ordinary_forms(kLabels);
  for (std::size_t form = 0; const auto& [name, bytes] : testing::ordinary_forms(kMpiRun)) {
    INFO(name);
    const TraceDump dump = dump_run(bytes, labels[form++].second);
    CHECK(slots_of(dump) == plain);
    CHECK(dump.warnings.empty());
  }
}

TEST_CASE("what is dropped or mended is counted") {
  const TraceDump dump = dump_run(kTwoTasks +
                                  "1:1:1:3:1:0:5:1\n1:1:1:1:2:0:5:1\n1:1:1:1:1:0:99999999999999999999:1\n"
                                  "1:1:1:1:1:-4:5:1\n2:1:1:1:1:5:50000001\n4:1:1:1:1:5:1:0:0:9:0\n"
                                  "2:1:1:1:1:10:50000002:4\n2:1:1:1:1:20:50000002:4:30000000:2\n"
                                  "2:1:1:1:1:30:60000019:2:40000018:2\n");
  CHECK(slots_of(dump) == Lines{"0 0 MPI_Reduce 10 20", "0 0 main 30 100"});
  CHECK(dump.warning_count("damaged_line") == 5);
  CHECK_THAT(dump.warnings.at("damaged_line").message, Contains(fmt::format("byte {} ", kTwoTasks.size())));
  for (const char* kind : {"leave_of_other_region", "skipped_samples", "unclosed_slot", "missing_events"})
    CHECK(dump.warning_count(kind) == 1);
}

TEST_CASE("a cut ends the open calls where it is, also between two lines") {
  const std::size_t place = kMpiRun.find("2:1:1:1:1:72");
  const TraceDump dump = dump_run(kMpiRun.substr(0, place + GENERATE(0, 15)));
  CHECK_THAT(slots_of(dump), Contains(Lines{"2 0 MPI_Reduce 60 70"}));
  CHECK(dump.warning_count("cut_short") == 1);
}

TEST_CASE("a damaged header and a second run are refused") {
  const ScratchFolder folder;
  const std::string path = write_run(folder, kMpiRun.substr(0, 50));
  CHECK_THAT(testing::refusal_of({path}), Contains("header at byte 0 of " + path));
  folder.write("b.prv", kMpiRun);
  CHECK_THAT(testing::refusal_of({folder.path()}), Contains("open one of them"));
}

TEST_CASE("any changed byte gives a trace or a refusal") {
  const ScratchFolder folder;
  for (const std::size_t offset : testing::spread_offsets(kMpiRun.size(), 16)) {
    CAPTURE(offset);
    const std::string path = write_run(folder, testing::flipped(kMpiRun, offset));
    testing::dump_unless_refused(path, path, true);
  }
}

}  // namespace
}  // namespace rankscope::paraver::writer
