#include "common/words.h"
#include "tests/server/formats/database/database_writer.h"
#include "tests/server/formats/nsight/exports.h"
#include "tests/server/formats/nsight/stand_in.h"
#include "tests/serving/damage_sweep.h"
#include "tests/support/encodings.h"

namespace rankscope::nsight::writer {
namespace {

namespace fs = std::filesystem;
using namespace testing;
using Catch::Contains;

std::string export_of(const std::string& rows) { return database::bytes_of(kTables + rows); }

TraceDump dump_bytes(const std::string& bytes) {
  const ScratchFolder folder;
  return dump_trace({folder.write("report.sqlite", bytes)});
}

Lines kinds_of_warnings(const TraceDump& dump) {
  Lines kinds;
  for (const auto& [kind, warning] : dump.warnings) kinds.push_back(kind);
  return kinds;
}

TEST_CASE("the tables of a thread nest into one stack, and GPU work is joined to its launch") {
  const std::string bytes = export_of(kCudaRun);
  const TraceDump dump = dump_bytes(GENERATE(false, true) ? gzipped(bytes) : bytes);
  CHECK(dump.format == "nsight");
  CHECK(lines_of(dump.tracks, {"name", "host", "kind", "device"}) ==
        Lines{"app pid 50 / thread 50 node7 main null", "app pid 50 / thread 49 (worker) node7 thread null",
              "app pid 50 / GPU 2 stream 7 node7 gpu 2"});
  CHECK(slots_of(dump) == Lines{"0 0 aten::add 0 10", "0 1 cudaLaunchKernel 0 10", "0 0 registered 15 30",
                                "0 1 cuMemcpyHtoD_v2 20 30", "1 0 poll 0 90", "2 0 saxpy(int) 15 40",
                                "2 0 Memcpy HtoD 40 50", "2 0 Memcpy 60 70"});
  const Lines attributes = lines_of(dump.slots, {"attributes"});
  CHECK(attributes.at(0) == R"({"seq":4,"op_id":9,"sizes":"[[2, 3], []]"})");
  CHECK(attributes.at(3) == R"({"returnValue":700})");
  CHECK(attributes.at(5) == R"({"gridX":64})");
  CHECK(lines_of(dump.arrows, {"kind", "send_ns", "receive_ns"}) == Lines{"flow 0 15", "flow 20 40"});
  CHECK_THAT(lines_of(dump.profile, {"function", "category"}),
             Contains(Lines{"poll synchronisation", "saxpy(int) gpu", "Memcpy gpu", "aten::add compute"}));
  CHECK(lines_of(dump.markers, {"time_ns", "name", "attributes"}) ==
        Lines{R"(12 say "hi" {"int32Value":8})"});
  CHECK(lines_of(dump.counters, {"name", "unit", "scope"}) == Lines{"SMs Active Throughput % node7 GPU 2"});
  CHECK(kinds_of_warnings(dump) == Lines{"skipped_table", "unclosed_slot"});
}

TEST_CASE("each file has its own start and ids, and its rank from a thread's name or its own") {
  const ScratchFolder folder;
  const auto started = [](int time) {
    return fmt::format("{}INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000 + {});",
                       kCudaRun, time);
  };
  folder.write("rank1.sqlite", export_of(started(0)));
  folder.write("rank2.sqlite", export_of(started(500) + fmt::format("INSERT INTO ThreadNames VALUES (8, {});",
                                                                    global_id(50))));
  const TraceDump dump = dump_trace({folder.path()}, {.ranks = 2});
  CHECK(lines_of(dump.arrows, {"from_process", "to_process", "send_ns"}) ==
        Lines{"1 1 0", "1 1 20", "3 3 500", "3 3 520"});
}

TEST_CASE("thread names that claim one rank twice do not count") {
  const ScratchFolder folder;
  const std::string named = kCudaRun + fmt::format("INSERT INTO ThreadNames VALUES (8, {});", global_id(50));
  folder.write("a.sqlite", export_of(named));
  folder.write("b.sqlite", export_of(named));
  CHECK(lines_of(dump_trace({folder.path()}).arrows, {"from_process"}) == Lines{"0", "1", "0", "1"});
}

TEST_CASE("the rank in a file's name is that of the process with the GPU, and its launcher is no replica") {
  const ScratchFolder folder;
  const std::string launcher = fmt::format("INSERT INTO OSRT_API VALUES (0, 2000, {}, 4);", global_id(40));
  const TraceDump dump = dump_trace({folder.write("rank4.sqlite", export_of(kCudaRun + launcher))});
  CHECK(lines_of(dump.tracks, {"process", "pid"}) == Lines{"4 50", "4 50", "4 50", "5 40"});
  CHECK(dump.warning_count("replicas") == 0);
}

TEST_CASE("the last launch of each process may lack its kernel") {
  const auto launch = [](int pid) {
    return fmt::format("INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (50, 51, {}, 1, 2, 0, 0);",
                       global_id(pid));
  };
  CHECK(dump_bytes(export_of(nccl_run() + launch(60) + launch(61))).warnings.empty());
  CHECK(dump_bytes(export_of(nccl_run() + launch(62))).warning_count("launch_without_work") == 1);
}

TEST_CASE("processes of one file keep their launches apart, and NCCL's payloads describe its kernels") {
  const TraceDump dump = dump_bytes(export_of(nccl_run()));
  CHECK(lines_of(dump.arrows, {"from_process", "to_process", "receive_ns"}) == Lines{"0 0 60", "1 1 61"});
  CHECK(lines_of(dump.collectives, {"operation", "communicator", "members", "bytes"}) ==
        Lines{"allreduce nccl 00000000000000ab 2 8192"});
  CHECK(dump.warnings.empty());
}

TEST_CASE("MPI's calls give messages and collectives, in one file or in one a rank") {
  const ScratchFolder folder;
  if (GENERATE(false, true)) {
    folder.write("both.sqlite", export_of(mpi_rank(0) + mpi_rank(1)));
  } else {
    folder.write("b.sqlite", export_of(mpi_rank(0)));
    folder.write("a.sqlite", export_of(mpi_rank(1)));
  }
  const TraceDump dump = dump_trace({folder.path()});
  CHECK(lines_of(dump.arrows, {"from_process", "send_ns", "receive_ns", "bytes", "tag"}) ==
        Lines{"0 0 20 64 1", "0 100 120 10 2", "0 102 120 20 2", "0 200 221 30 2", "0 300 310 8 3",
              "1 300 310 8 3", "0 400 420 40 4", "0 610 630 50 5", "0 640 660 50 5"});
  CHECK(lines_of(dump.collectives,
                 {"operation", "communicator", "root", "members", "bytes", "begin_ns", "end_ns"}) ==
        Lines{"allreduce MPI_COMM_WORLD null 2 16 520 530", "bcast communicator 5 of rank 1 1 2 4 540 550",
              "barrier MPI_COMM_WORLD null 2 0 560 580"});
  CHECK(std::ranges::count(lines_of(dump.slots, {"function", "begin_ns"}), "MPI_Waitall 110") == 1);
  // Two exchanges have one row, and one send is on a communicator whose members are unknown.
  CHECK(kinds_of_warnings(dump) == Lines{"unknown_peer"});
  CHECK(dump.warning_count("unknown_peer") == 3);
}

TEST_CASE("ranks that no file holds are reported") {
  const std::string more = "UPDATE MPI_COMMUNICATORS SET size = 4 WHERE parentHandle = 0";
  CHECK(dump_bytes(export_of(mpi_rank(0) + mpi_rank(1) + more)).warning_count("missing_ranks") == 2);
}

TEST_CASE("MPI's calls as ranges are collectives, but not beside the calls themselves") {
  const auto range = [](int rank) {
    return fmt::format("INSERT INTO NVTX_EVENTS VALUES (519, 531, {}, 59, NULL, 17, NULL, NULL);",
                       global_id(70 + rank));
  };
  CHECK(lines_of(dump_bytes(export_of(range(0) + range(1))).collectives, {"members"}) == Lines{"2"});
  CHECK(dump_bytes(export_of(range(0) + range(1) + mpi_rank(0) + mpi_rank(1))).collectives.size() == 3);
}

TEST_CASE("rows without a time or a name are reported") {
  const TraceDump dump = dump_bytes(export_of(
      "INSERT INTO OSRT_API VALUES (NULL, 5, 1, 4), (1, 9000000000000000000, 1, 4), (1, 2, 1, 999)"));
  CHECK(slots_of(dump) == Lines{"0 0 (unnamed) 0 1"});
  CHECK(dump.warning_count("bad_time") == 2);
  CHECK(dump.warning_count("unknown_name") == 1);
}

TEST_CASE("a damaged export gives its intact part with a warning, or is refused by name") {
  constexpr int kCalls = 300;
  const std::string bytes = export_of(database::with_numbers(kCalls) +
                                      "INSERT INTO OSRT_API SELECT 10 * i, 10 * i + 5, 1, 4 FROM numbers");
  int partly_read = 0;
  for (const std::size_t offset : spread_offsets(bytes.size() - 20, 24)) {
    CAPTURE(offset);
    const ScratchFolder folder;
    const std::string cut = folder.write("cut.sqlite", bytes.substr(0, offset + 16));
    if (const auto dump = dump_unless_refused(cut, cut)) {
      CHECK(dump->warning_count("cut_file") == 1);
      partly_read += dump->slots.size() > 1 && dump->slots.size() < kCalls ? 1 : 0;
    }
    const std::string changed = folder.write("changed.sqlite", flipped(bytes, offset));
    dump_unless_refused(changed, changed, true);
  }
  CHECK(partly_read > 0);
}

TEST_CASE("a file that is too damaged to recognise, and a journal, are reported") {
  const ScratchFolder folder;
  const std::string bytes = export_of(kCudaRun);
  folder.write("rank0.sqlite", bytes);
  folder.write("rank0.sqlite-wal", "pages");
  folder.write("rank1.sqlite", bytes.substr(0, 200));
  const TraceDump dump = dump_trace({folder.path()});
  CHECK_THAT(dump.warnings.at("unreadable_file").message, Contains("rank1.sqlite is cut short at byte 200"));
  CHECK(dump.warning_count("unfinished_database") == 1);
}

TEST_CASE("other databases are refused by what they are") {
  const ScratchFolder folder;
  CHECK_THAT(refusal_of({folder.write("a", database::bytes_of("CREATE TABLE StringTable(value)"))}),
             Contains("nvprof"));
  CHECK_THAT(refusal_of({folder.write("b", database::bytes_of("CREATE TABLE t(value)"))}),
             Contains("lacks the tables"));
}

TEST_CASE("a report is exported by nsys, once, and leaves only the cache") {
  const bool has_blobs = GENERATE(false, true);
  const ScratchFolder folder;
  const ScratchFolder cache;
  const std::string bytes = kReportLine + export_of(kCudaRun);
  const std::string report = folder.write("it's a report.nsys-rep", has_blobs ? bytes : gzipped(bytes));
  const ServerSetup setup{.options = {.cache_dir = cache.path()}};
  {
    const StandInNsys nsys((has_blobs ? "echo --include-blobs\n" : "") + kExportScript);
    CHECK(dump_trace({report}, setup).slots.size() == 8);
    CHECK_THAT(nsys.calls(), Contains("export --type=sqlite --output=" + cache.path().string()));
    CHECK((nsys.calls().find("--include-blobs=true") != std::string::npos) == has_blobs);
  }
  const StandInNsys absent("");
  LocalServer cached({report}, setup);
  CHECK(dump_trace(cached).slots.size() == 8);
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
  for (const auto& entry : fs::recursive_directory_iterator(cache.path()))
    CHECK(entry.path().extension() != ".sqlite");
}

TEST_CASE("without a working nsys, the refusal says what to do") {
  const ScratchFolder folder;
  const std::string report = folder.write("my run.nsys-rep", kReportLine);
  {
    const StandInNsys absent("");
    CHECK_THAT(refusal_of({report}), Catch::EndsWith("nsys export --type sqlite " + quote_word(report)));
  }
  const StandInNsys failing("echo 'Report was created by\n a newer version' >&2; exit 1");
  CHECK_THAT(refusal_of({report}), Contains(report) && Contains("created by a newer version"));
}

TEST_CASE("an export stands for the report beside it, and Chrome JSON is preferred to a report") {
  const StandInNsys absent("");
  const ScratchFolder folder;
  const fs::path report = folder.write("run.nsys-rep", kReportLine);
  const fs::path json = folder.write("run.json", R"([{"ph":"X","name":"a","ts":1,"dur":1}])");
  CHECK(dump_trace({folder.path()}).format == "chrome");
  fs::remove(json);
  const fs::path exported = folder.write("run.sqlite", export_of(nccl_run()));
  CHECK(dump_trace({folder.path()}).warnings.empty());
  fs::last_write_time(exported, fs::last_write_time(report) - std::chrono::hours(1));
  CHECK(kinds_of_warnings(dump_trace({folder.path()})) == Lines{"stale_export"});
}

}  // namespace
}  // namespace rankscope::nsight::writer
