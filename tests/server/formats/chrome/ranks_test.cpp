#include <fmt/core.h>

#include "tests/server/formats/chrome/fixture.h"

namespace rankscope::chrome {
namespace {

std::string one_slot(std::string_view name, std::string_view before = "", std::string_view after = "") {
  return as_json(fmt::format("{{{}'traceEvents': [{{'ph': 'X', 'name': '{}', 'ts': 1, 'dur': 1}}]{}}}",
                             before, name, after));
}

Lines functions_by_process(const TraceDump& dump) {
  Lines lines;
  for (const auto& slot : dump.slots) {
    lines.push_back(dump.tracks.at(slot.at("track").integer).at("process").text + " " +
                    slot.at("function").text);
  }
  return lines;
}

/// A step of one rank with two NCCL kernels, from `start` on.
std::string kineto_file(int rank, int start, std::string_view args) {
  return as_json(fmt::format(
      R"({{'distributedInfo': {{'rank': {0}, 'world_size': 2}}, 'host_name': 'n{0}', 'traceEvents': [
    {{'ph': 'X', 'cat': 'Trace', 'name': 'PyTorch Profiler (0)', 'pid': 'Spans', 'tid': 'P', 'ts': {1}0, 'dur': 9}},
    {{'ph': 'X', 'cat': 'cpu_op', 'name': 'backward', 'pid': 50, 'tid': 40, 'ts': {1}1, 'dur': 1}},
    {{'ph': 'X', 'cat': 'user_annotation', 'name': 'ProfilerStep#1', 'pid': 50, 'tid': 60, 'ts': {1}0, 'dur': 9}},
    {{'ph': 'X', 'cat': 'kernel', 'name': 'gemm', 'pid': 0, 'tid': 7, 'ts': {1}1, 'dur': 1}},
    {{'ph': 'X', 'cat': 'kernel', 'name': 'ncclDevKernel_AllReduce_Sum_f32', 'pid': 0, 'tid': 7, 'ts': {1}6,
      'dur': {2}, 'args': {{{3}}}}},
    {{'ph': 'X', 'cat': 'kernel', 'name': 'ncclDevKernel_AllReduce_Sum_f32', 'pid': 0, 'tid': 7, 'ts': {1}3,
      'dur': {2}, 'args': {{{3}}}}}]}})",
      rank, start, rank + 1, args));
}

TEST_CASE("the rank comes from the file, else its name, else its place") {
  const ScratchFolder folder;
  folder.write("a_rank1.json", one_slot("declared", "", ", 'distributedInfo': {'rank': 5}"));
  folder.write("b_rank-2.json.gz", testing::gzipped(one_slot("named")));
  folder.write("c10.json", one_slot("tenth"));
  folder.write("c9.json", one_slot("ninth"));
  folder.write("host_et.json", as_json("{'nodes': [{'ph': 'X'}]}"));
  folder.write("d.json.tmp", one_slot("unfinished"));
  folder.write("list.json", "[]");
  const TraceDump dump = dump_trace({folder.path()}, {.ranks = GENERATE(1, 3)});
  CHECK(functions_by_process(dump) == Lines{"2 named", "5 declared", "6 ninth", "7 tenth"});
  CHECK(dump.warning_count("skipped_file") == 3);
}

TEST_CASE("files share one clock, wherever their bases stand") {
  const ScratchFolder folder;
  folder.write("rank0", one_slot("a", "'baseTimeNanoseconds': 1790857026000000007, "));
  folder.write(
      "rank1",
      one_slot("b", "'traceName': 'C:\\out\\', ",
               ", 'baseTimeNanoseconds': 1790857026000000000, 'nested': {'baseTimeNanoseconds': 5}"));
  CHECK(slots_of(dump_trace({folder.path()})) == Lines{"0 0 a 7 1007", "1 0 b 0 1000"});
}

TEST_CASE("a rank's host and GPU are one process, with the main thread first") {
  const TraceDump dump = dump_file(kineto_file(1, 1, ""));
  CHECK(lines_of(dump.tracks, {"process", "host", "kind", "tid"}) ==
        Lines{"1 n1 main 60", "1 n1 thread 40", "1 n1 gpu 7", "1 n1 other null"});
  CHECK_THAT(
      lines_of(dump.profile, {"function", "category"}),
      Contains(Lines{"gemm gpu", "ncclDevKernel_AllReduce_Sum_f32 communication", "backward compute"}));
}

TEST_CASE("collectives match by position, within each profiling cycle") {
  const bool described = GENERATE(true, false);
  const std::string_view args =
      described
          ? "'Collective name': 'allreduce', 'Process Group Name': '0', 'dtype': 'Float', 'In msg nelems': 5"
          : "";
  const ScratchFolder folder;
  for (const int rank : {0, 1}) {
    for (const int cycle : {1, 2})
      folder.write(fmt::format("h{}.{}.json", rank, cycle), kineto_file(rank, cycle, args));
  }
  const TraceDump dump = dump_trace({folder.path()});
  CHECK(lines_of(dump.collectives, {"operation", "members", "begin_ns", "end_ns"}) ==
        Lines{"allreduce 2 3000 5000", "allreduce 2 6000 8000", "allreduce 2 13000 15000",
              "allreduce 2 16000 18000"});
  CHECK(dump.collective_members.at(0).at("bytes_sent").integer == (described ? 20 : 0));
}

TEST_CASE("a sequence number matches collectives of ranks that recorded different steps") {
  const auto kernel = [](int sequence) {
    return fmt::format(
        "{{'ph': 'X', 'cat': 'kernel', 'name': 'ncclDevKernel_Generic', 'ts': {0}, 'dur': 1, 'args': "
        "{{'Collective name': '_allgather_base', 'Process Group Name': '1', 'Seq': {0}}}}}",
        sequence);
  };
  const ScratchFolder folder;
  folder.write("rank0", as_json("[" + kernel(4) + "," + kernel(5) + "]"));
  folder.write("rank1", as_json("[" + kernel(5) + "]"));
  CHECK(lines_of(dump_trace({folder.path()}).collectives, {"operation", "members", "begin_ns"}) ==
        Lines{"allgather 1 0", "allgather 2 1000"});
}

TEST_CASE("traces below a folder are found if they are of one run") {
  const ScratchFolder folder;
  folder.write("jax/plugins/profile/1/host.trace.json.gz", one_slot("once"));
  folder.write("jax/plugins/profile/1/perfetto_trace.json.gz", one_slot("once"));
  CHECK(dump_trace({folder.path() / "jax"}).slot_count == 1);
  folder.write("jax/plugins/profile/2/host.trace.json.gz", one_slot("again"));
  CHECK_THROWS_WITH(dump_trace({folder.path() / "jax"}), Contains("several folders"));
  folder.write("job/rank_4/trace.json", one_slot("a"));
  folder.write("job/rank_6/trace.json", one_slot("b"));
  CHECK(functions_by_process(dump_trace({folder.path() / "job"})) == Lines{"4 a", "6 b"});
}

}  // namespace
}  // namespace rankscope::chrome
