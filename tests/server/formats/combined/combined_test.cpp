#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "proto/rankscope.pb.h"
#include "tests/server/formats/paraver/runs.h"
#include "tests/server/formats/xplane/plane_writer.h"
#include "tests/serving/damage_sweep.h"
#include "tests/support/scratch.h"

namespace rankscope {
namespace {

using Catch::Contains;
using testing::dump_trace;
using testing::Lines;
using testing::lines_of;
using testing::ScratchFolder;
using testing::slots_of;
using testing::TraceDump;

std::string write_paraver(const ScratchFolder& folder) {
  folder.write("mpi/a.pcf", paraver::writer::kLabels);
  return folder.write("mpi/a.prv", paraver::writer::kMpiRun);
}

std::string torch_profile(int rank, std::int64_t base) {
  return fmt::format(
      R"({{"baseTimeNanoseconds":{},"distributedInfo":{{"rank":{},"world_size":2}},"traceEvents":[
{{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":0,"dur":0.005,"args":{{"correlation":1}}}},
{{"ph":"X","cat":"kernel","name":"saxpy","pid":0,"tid":7,"ts":0.01,"dur":0.02,"args":{{"correlation":1}}}}]}})",
      base, rank);
}

/// Two ranks, from `first` on, that meet in a barrier.
std::string paje_barrier(int first) {
  return fmt::format(R"(%EventDef PajeDefineContainerType 0
% Name string
% Type string
%EndEventDef
%EventDef PajeDefineStateType 1
% Name string
% Type string
%EndEventDef
%EventDef PajeCreateContainer 2
% Time date
% Name string
% Type string
% Container string
%EndEventDef
%EventDef PajePushState 3
% Time date
% Type string
% Container string
% Value string
%EndEventDef
%EventDef PajePopState 4
% Time date
% Type string
% Container string
%EndEventDef
0 MPI 0
1 MPI_STATE MPI
2 0 rank-{0} MPI 0
2 0 rank-{1} MPI 0
3 0 MPI_STATE rank-{0} MPI_Barrier
3 0 MPI_STATE rank-{1} MPI_Barrier
4 5e-8 MPI_STATE rank-{0}
4 5e-8 MPI_STATE rank-{1}
)",
                     first, first + 1);
}

TEST_CASE("sources with one rank are one process, and say that they share no clock") {
  const ScratchFolder folder;
  const TraceDump dump =
      dump_trace({write_paraver(folder), folder.write("gpu.json", torch_profile(1, xplane::writer::kStart))},
                 {.ranks = GENERATE(1, 3)});
  CHECK(dump.format == "chrome+paraver");
  CHECK(lines_of(dump.tracks, {"process", "kind"}) ==
        Lines{"0 main", "0 other", "1 main", "1 main", "1 gpu", "1 other"});
  CHECK(lines_of(dump.arrows, {"kind", "from_track", "to_track", "send_ns"}) ==
        Lines{"flow 2 4 0", "message 0 3 40"});
  CHECK(dump.focus.end >= 100);
  CHECK_THAT(dump.warnings.at("separate_clocks").message, Contains("chrome+paraver"));
  CHECK(dump.warnings.size() == 1);
}

TEST_CASE("a GPU is not taken for idle while only another source was recorded") {
  const ScratchFolder folder;
  folder.write("a.pcf", paraver::writer::kLabels);
  testing::LocalServer server({folder.write("a.prv",
                                            "#Paraver (1/2/26 at 1:30):9000_ns:1:1:1(1:1)\n"
                                            "2:1:1:1:1:0:60000019:2\n2:1:1:1:1:9000:60000019:0\n"),
                               folder.write("gpu.json", torch_profile(0, 0))});
  pb::Request request;
  request.mutable_diagnose();
  CHECK_THAT(lines_of(server.tables(request).at("account"), {"part", "ns"}),
             Contains(Lines{"useful 20", "gpu_idle 10", "unknown 8970"}));
}

TEST_CASE("sources that tell the time of day keep their distance") {
  using namespace xplane::writer;
  const ScratchFolder folder;
  const std::string jax = Plane("/host:CPU").line(1, "main", {{"a", 0, 1000}}, 0).bytes() + environment();
  const TraceDump dump = dump_trace(
      {folder.write("rank0.xplane.pb", jax), folder.write("gpu.json", torch_profile(1, kStart + 500))});
  CHECK(slots_of(dump) == Lines{"0 0 a 0 1", "1 0 cudaLaunchKernel 500 505", "2 0 saxpy 510 530"});
  CHECK(dump.warnings.empty());
}

TEST_CASE("collectives of different sources are never paired") {
  const ScratchFolder folder;
  folder.write("a.pcf", paraver::writer::kLabels);
  const std::string prv = folder.write("a.prv",
                                       "#Paraver (1/2/26 at 1:30):50_ns:1:1:2(1:1,1:1)\n"
                                       "2:1:1:1:1:0:50000002:5\n2:1:1:2:1:0:50000002:5\n"
                                       "2:1:1:1:1:50:50000002:0\n2:1:1:2:1:50:50000002:0\n");
  const std::string paje = folder.write("b.paje", paje_barrier(2));
  const TraceDump dump = dump_trace({prv, paje});
  CHECK(lines_of(dump.tracks, {"process"}) == Lines{"0", "1", "2", "3"});
  CHECK(lines_of(dump.collectives, {"operation", "members"}) == Lines{"barrier 2", "barrier 2"});
}

TEST_CASE("a named folder stands for one trace, so an export in it counts only if it is named too") {
  const ScratchFolder folder;
  write_paraver(folder);
  const std::string mpi = folder.path() / "mpi";
  const std::string beside = folder.write("mpi/export.json", torch_profile(0, 0));
  folder.write("gpu/a.json", torch_profile(1, 0));
  const std::uint64_t alone = dump_trace({mpi}).slots.size();
  const TraceDump folders = dump_trace({mpi, folder.path() / "gpu"});
  CHECK(folders.slots.size() == alone + 2);
  CHECK_THAT(folders.warnings.at("other_trace").message, Contains(beside));
  const TraceDump named = dump_trace({mpi, beside});
  CHECK(named.slots.size() == alone + 2);
  CHECK(named.warning_count("other_trace") == 0);
}

}  // namespace
}  // namespace rankscope
