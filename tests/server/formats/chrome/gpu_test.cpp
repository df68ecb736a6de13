#include <fmt/format.h>

#include "tests/server/formats/chrome/fixture.h"

namespace rankscope::chrome {
namespace {

std::string host_slot(std::string_view category, std::string_view name, int begin, int length,
                      std::string_view args = "", int pid = 9) {
  return fmt::format("{{'ph':'X','cat':'{}','name':'{}','pid':{},'tid':9,'ts':{},'dur':{},'args':{{{}}}}}",
                     category, name, pid, begin, length, args);
}

std::string gpu_slot(std::string_view name, int begin, int length, std::string_view args = "",
                     std::string_view category = "kernel") {
  return fmt::format("{{'ph':'X','cat':'{}','name':'{}','pid':3,'tid':7,'ts':{},'dur':{},'args':{{{}}}}}",
                     category, name, begin, length, args);
}

std::string launch(int begin, int correlation, std::string_view name = "cudaLaunchKernel") {
  return host_slot("cuda_runtime", name, begin, 2, fmt::format("'correlation':{}", correlation));
}

std::string rank_file(int rank, const Lines& events, int ranks = 2) {
  return as_json(
      fmt::format("{{'distributedInfo':{{'rank':{},'world_size':{},'pg_count':1}},'traceEvents':[{}]}}", rank,
                  ranks, fmt::join(events, ",")));
}

TraceDump dump_events(const Lines& events) { return dump_file(rank_file(0, events, 1)); }

TEST_CASE("launches are joined by correlation id, once, with or without flows and in any order") {
  Lines events{gpu_slot("a", 10, 5, "'correlation':1"), gpu_slot("b", 15, 5, "'correlation':1"),
               launch(0, 1, "cudaGraphLaunch"), launch(5, 2, "cudaEventRecord")};
  if (GENERATE(false, true)) {
    events.insert(events.begin(), "{'ph':'f','cat':'ac2g','name':'ac2g','id':1,'pid':3,'tid':7,'ts':10}");
    events.emplace_back("{'ph':'s','cat':'ac2g','name':'ac2g','id':1,'pid':9,'tid':9,'ts':0}");
    events.emplace_back("{'ph':'f','cat':'ac2g','name':'ac2g','id':2,'pid':9,'tid':9,'ts':5}");
  }
  const TraceDump dump = dump_events(events);
  CHECK(lines_of(dump.arrows, {"kind", "send_ns", "receive_ns"}) == Lines{"flow 0 10000", "flow 0 15000"});
  CHECK(dump.warnings.empty());
  CHECK(lines_of(dump.tracks, {"kind", "device"}) == Lines{"main null", "gpu 3"});
}

TEST_CASE("a launch without a kernel is reported, unless the recording ended first") {
  const std::string kernel = gpu_slot("a", 10, 5, "'correlation':2");
  CHECK(dump_events({launch(0, 1), launch(3, 2), kernel}).warning_count("launch_without_work") == 1);
  CHECK(dump_events({launch(0, 2), launch(3, 3), kernel}).warning_count("launch_without_work") == 0);
  CHECK(dump_events({launch(0, 1), launch(3, 2)}).warning_count("launch_without_work") == 2);
}

TEST_CASE("ranges on a stream are no work, and kernels are not each other's callees") {
  const TraceDump dump =
      dump_events({gpu_slot("step", 0, 100, "", "gpu_user_annotation"), gpu_slot("long", 10, 20),
                   gpu_slot("Stream Sync", 12, 2, "", "cuda_sync"), gpu_slot("beside", 20, 5)});
  CHECK(lines_of(dump.tracks, {"lane", "device", "active_ns"}) == Lines{"0 3 20000", "1 3 5000"});
}

TEST_CASE("a kernel with a false end stops where the next begins") {
  const auto [length, later] = GENERATE(table<int, int>({{3'000'000, 2}, {5000, 150}}));
  Lines events{gpu_slot("false", 0, length)};
  for (int i = 1; i <= later; ++i) events.push_back(gpu_slot("true", 10 * i, 5));
  const TraceDump dump = dump_events(events);
  CHECK(slots_of(dump).at(0) == "0 0 false 0 10000");
  CHECK(dump.tracks.size() == 1);
  CHECK(dump.warning_count("kernel_length_false") == 1);
}

TEST_CASE("the launching call says what a SendRecv kernel does") {
  const ScratchFolder folder;
  for (const int rank : {0, 1}) {
    const std::string transfer =
        rank == 0 ? "'Collective name':'send','Dst Rank':1" : "'Collective name':'recv','Src Rank':0";
    folder.write(
        fmt::format("{}.json", rank),
        rank_file(rank, {gpu_slot("ncclDevKernel_SendRecv", 10, 5, "'correlation':1"), launch(1, 1),
                         host_slot("user_annotation", "nccl:all_to_all", 0, 4),
                         gpu_slot("ncclDevKernel_SendRecv", 20, 5, "'correlation':2"), launch(5, 2),
                         host_slot("user_annotation", "nccl:coalesced", 4, 4),
                         gpu_slot("ncclDevKernel_SendRecv", 30 - rank, 5,
                                  transfer + ",'dtype':'Half','In msg nelems':4,'Out msg nelems':4")}));
  }
  const TraceDump dump =
      dump_trace({folder.path()}, {.ranks = GENERATE(1, 4, 6), .options = {.stripe_bytes = 100}});
  CHECK(lines_of(dump.collectives, {"operation", "members", "begin_ns"}) == Lines{"alltoall 2 10000"});
  CHECK_THAT(lines_of(dump.arrows, {"kind", "from_process", "to_process", "send_ns", "receive_ns", "bytes"}),
             Contains(Lines{"message 0 1 30000 34000 8"}));
  CHECK(dump.warning_count("unmatched_kernel") == 2);
}

TEST_CASE("the root of a broadcast is the one that the others wait for") {
  const ScratchFolder folder;
  for (const int rank : {0, 1, 2}) {
    const int begin = rank == 1 ? 90 : rank;
    folder.write(fmt::format("{}.json", rank),
                 rank_file(rank,
                           {host_slot("user_annotation", "gloo:broadcast", begin, 100 - begin),
                            host_slot("user_annotation", "gloo:broadcast", 200 + rank, 50)},
                           3));
  }
  CHECK(lines_of(dump_trace({folder.path()}).collectives, {"root", "members"}) == Lines{"1 3", "null 3"});
}

TEST_CASE("copies and merged files are left out, replicas are processes, and missing ranks are named") {
  const auto events = [](int pid) {
    return Lines{host_slot("cpu_op", "work", 0, pid, "", pid), host_slot("cpu_op", "work", 50, pid, "", pid)};
  };
  const ScratchFolder folder;
  folder.write("a0.json", rank_file(0, events(10), 4));
  folder.write("a1.json", rank_file(1, events(11), 4));
  folder.write("a1 copy.json", rank_file(1, events(11), 4));
  folder.write("b1.json", rank_file(1, events(12), 4));
  folder.write("all.json",
               as_json(fmt::format("[{},{}]", fmt::join(events(10), ","), fmt::join(events(11), ","))));
  const TraceDump dump = dump_trace({folder.path()}, {.ranks = GENERATE(1, 3)});
  CHECK(lines_of(dump.tracks, {"process", "pid", "process_name"}) ==
        Lines{"0 10 rank 0", "1 11 rank 1", "2 12 rank 1 of replica 2"});
  CHECK(dump.warning_count("repeated_file") == 2);
  CHECK_THAT(dump.warnings.at("missing_ranks").message, Contains("rank 2 to 3"));
}

TEST_CASE("events may stand one a line, and text after the end is reported") {
  const std::string event = host_slot("cpu_op", "a", 0, 1);
  const TraceDump lines = dump_json(event + GENERATE(as<std::string>(), "\n", "\r\n", ",\n") + event + "\n");
  CHECK(lines.slot_count == 2);
  CHECK(lines.warnings.empty());
  CHECK(dump_json(host_slot("cpu_op", "a", 2, 1, "'loss': NaN") + "\n" + event + "\n").slot_count == 2);
  const std::string whole = "{'traceEvents':[" + event + "]}";
  const TraceDump overwritten = dump_json(whole + event + "],'distributedInfo':{'rank':3}}");
  CHECK(lines_of(overwritten.tracks, {"process"}) == Lines{"0"});
  CHECK(overwritten.slot_count == 1);
  CHECK(overwritten.warning_count("trailing_bytes") == 1);
  CHECK(dump_json(whole + "\n" + whole).slot_count == 2);
}

}  // namespace
}  // namespace rankscope::chrome
