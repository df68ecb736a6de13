#include <catch2/catch.hpp>
#include <random>

#include "common/compression.h"
#include "tests/server/formats/perfetto/packet_writer.h"
#include "tests/serving/damage_sweep.h"
#include "tests/serving/read_meanings.h"
#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope::perfetto::writer {
namespace {

using namespace std::string_literals;
using Catch::Contains;
using testing::dump_trace;
using testing::Lines;
using testing::lines_of;
using testing::roles_in;
using testing::ScratchFolder;
using testing::slots_of;
using testing::TraceDump;
using testing::zlib_packed;

TraceDump dump_file(std::string_view bytes, const testing::ServerSetup& setup = {}) {
  const ScratchFolder folder;
  return dump_trace({folder.write("trace", bytes)}, setup);
}

TEST_CASE("a sequence's state gives names, tracks and times, however its packets are compressed") {
  const std::string plain = browser_run();
  const std::size_t split = plain.find(thread(2, 7, 8, "Compositor"));
  const std::string forms[] = {plain, testing::gzipped(plain),
                               packet(Proto().text(50, zlib_packed(plain.substr(0, split))), 0) +
                                   packet(Proto().text(133, compress(plain.substr(split))), 0)};
  const TraceDump dump = dump_file(forms[GENERATE(0, 1, 2)]);
  CHECK(dump.format == "perfetto");
  CHECK(dump.warnings.empty());
  CHECK(slots_of(dump) == Lines{"0 0 first 0 5000", "0 0 second 101000 102000"});
  CHECK(lines_of(dump.slots, {"attributes"}).at(0) ==
        R"({"key":"value","in":{"list":[0.5,"0xff"],"key":true}})");
  CHECK(lines_of(dump.tracks, {"name", "pid", "tid"}) == Lines{"pid 7 / Compositor 7 8"});
  CHECK(lines_of(dump.arrows, {"send_ns", "receive_ns"}) == Lines{"1000 101000"});
  CHECK(lines_of(dump.counters, {"name", "unit", "track"}) == Lines{"cpu ns 0"});
  CHECK(lines_of(dump.counter_values, {"time_ns", "value"}) == Lines{"0 5000", "5000 7000", "101000 9000"});
}

TEST_CASE("events come in any order, and descriptors late, twice or never") {
  const TraceDump dump = dump_file(
      slot(2, "child", 12, 13) + event(20, end(2)) + event(10, begin(2, "parent")) +
      slot(3, "async", 10, 11) + slot(4, "helper", 10, 11) + slot(9, "lost", 10, 11) +
      event(14, begin(4, "open")) + event(30, instant(4)) + event(25, end(2)) + track(3, 2, "") +
      thread(2, 7, 7, "app") + track(2, 1, "") + track(4, 1, "THREAD 1 (5)") + process(1, 7, "./app"));
  CHECK(lines_of(dump.tracks, {"name", "kind", "tid"}) ==
        Lines{"app 7 / app main 7", "app 7 / THREAD 1 (5) thread 5", "app 7 / async other null",
              "process 1 / lost main null"});
  CHECK_THAT(slots_of(dump), Contains(Lines{"0 0 parent 0 10", "0 1 child 2 3", "1 0 open 4 20"}));
  CHECK(dump.warning_count("end_without_begin") == 1);
}

TEST_CASE("a time is converted by the latest snapshot before it, through a third clock if need be") {
  const auto at = [](std::uint64_t clock, std::uint64_t time) {
    return packet(Proto().number(8, time).number(58, clock).message(11, instant(0)));
  };
  const TraceDump dump =
      dump_file(packet(snapshot({reading(6, 1000), reading(3, 100)})) +
                packet(snapshot({reading(6, 2000), reading(3, 200)})) +
                packet(snapshot({reading(5, 10), reading(3, 200)})) + at(6, 0) + at(3, 50) + at(3, 199) +
                at(3, 200) + at(5, 15) + at(200, 3000) + at(64, 1) + at(6, UINT64_MAX - 4999));
  CHECK(lines_of(dump.markers, {"time_ns"}) == Lines{"0", "950", "1099", "2000", "2005", "3000"});
  CHECK(dump.warning_count("bad_time") == 2);
}

TEST_CASE("legacy events are of their sequence's thread, and may have times of their own") {
  const TraceDump dump = dump_file(
      packet(Proto().message(44, Proto().number(1, 7).number(2, 7).number(6, 100))) +
      event(0, legacy('B').text(23, "a").number(1, 0)) + event(0, legacy('E').number(1, 5).number(11, 0)) +
      event(0, legacy('X', Proto().number(3, 2).number(19, 8)).text(23, "b").number(16, 101)) +
      thread(2, 7, 7) + slot(2, "c", 106'000, 107'000) +
      event(102'000, legacy('b', Proto().number(6, 1)).text(22, "net").text(23, "d")) +
      event(109'000, legacy('e', Proto().number(6, 1)).text(22, "net")) + event(0, legacy('M')) +
      event(103'000, legacy('s', Proto().number(6, 1))) + event(104'000, legacy('f', Proto().number(6, 1))) +
      event(103'000, legacy('P')) + packet(Proto().text(1, "")));
  CHECK_THAT(slots_of(dump), Catch::UnorderedEquals(Lines{"0 0 a 0 5000", "0 0 c 6000 7000",
                                                          "1 0 b 1000 3000", "2 0 d 2000 9000"}));
  CHECK(lines_of(dump.arrows, {"send_ns", "receive_ns"}) == Lines{"3000 4000"});
  CHECK(dump.warning_count("skipped_phase") == 1);
  CHECK(dump.warning_count("skipped_packet") == 1);
}

TEST_CASE("flows agree with a walk through their events in the order of time") {
  const unsigned seed = GENERATE(range(0U, 3U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  std::vector<std::string> packets;
  std::map<std::uint64_t, int> sources;
  Lines expected;
  for (int time = 0; time < 2000; ++time) {
    const std::uint64_t id = random() % 300;
    const bool ends = random() % 4 == 0;
    packets.push_back(event(time, instant(1).fixed(ends ? 48 : 47, id)));
    if (sources.contains(id)) expected.push_back(std::to_string(sources[id]) + " " + std::to_string(time));
    sources[id] = time;
    if (ends) sources.erase(id);
  }
  std::ranges::shuffle(packets, random);
  std::string file = slot(1, "all", 0, 2000);
  for (const std::string& one : packets) file += one;
  Lines arrows =
      lines_of(dump_file(file, {.options = {.memory_bytes = 64 << 10}}).arrows, {"send_ns", "receive_ns"});
  std::ranges::sort(arrows);
  std::ranges::sort(expected);
  CHECK(arrows == expected);
}

TEST_CASE("ROCm's work has its launch and device, and overlapping kernels keep their ends") {
  const ScratchFolder folder;
  const std::string path = folder.write("a", rocm_run());
  const TraceDump dump = dump_trace({path});
  CHECK(lines_of(dump.tracks, {"kind", "device"}) == Lines{"main null", "gpu 1", "other 1", "gpu 1"});
  CHECK_THAT(slots_of(dump), Contains(Lines{"1 0 gemm 10 30", "2 0 axpy 28 40"}));
  CHECK(lines_of(dump.arrows, {"send_ns", "receive_ns"}) == Lines{"0 10", "0 28", "10 45", "62 77"});
  CHECK(roles_in(path, Side::gpu, {"gemm", "ncclDevKernel_Generic", "MEMORY_COPY_DEVICE_TO_HOST"}) ==
        Lines{"kernel", "communication_kernel", "copy"});
}

TEST_CASE("a track of streams takes its device from its work") {
  const TraceDump dump =
      dump_file(track(1, 0, "STREAM [1]") + track(2, 0, "HIP Activity Device 2, Queue 1") +
                track(3, 0, "COPY to AGENT [6] THREAD [0] (GPU)") +
                slot(1, "a", 0, 1, rocm("kernel_dispatch", 1, "agent", 6)) +
                slot(2, "b", 0, 1, rocm("device_hip", 2)) + slot(3, "c", 0, 1, rocm("memory_copy", 3)));
  CHECK(lines_of(dump.tracks, {"device"}) == Lines{"2", "6", "6"});
}

TEST_CASE("ranks meet at the time of day, as files or joined, and a joined file is not read twice") {
  const ScratchFolder folder;
  folder.write("merged.proto", rocm_run(7) + rocm_run(8));
  if (GENERATE(false, true)) {
    folder.write("perfetto-trace-9.proto", rocm_run(7));
    folder.write("perfetto-trace-10.proto", rocm_run(8));
  }
  const TraceDump dump = dump_trace({folder.path()}, {.ranks = GENERATE(1, 3)});
  CHECK(dump.slot_count == 18);
  CHECK(lines_of(dump.tracks, {"process_name"}).back() == "app 8");
  CHECK(lines_of(dump.collectives, {"operation", "members", "begin_ns"}) ==
        Lines{"allreduce 2 77", "barrier 2 107"});
  CHECK(lines_of(dump.arrows, {"from_process", "to_process"}).size() == 8);
  CHECK(dump.warning_count("unmatched_kernel") == 0);
}

TEST_CASE("a rank in a name is taken, and files without the time of day are reported") {
  const ScratchFolder folder;
  folder.write("rank3.pftrace", slot(1, "a", 0, 1));
  folder.write("rank5.pftrace", slot(1, "a", 0, 2));
  const TraceDump dump = dump_trace({folder.path()});
  CHECK(lines_of(dump.tracks, {"process"}) == Lines{"3", "5"});
  CHECK(dump.warning_count("separate_clocks") == 2);
}

TEST_CASE("lost packets are reported, and what needs them is dropped until the state is cleared") {
  const auto mark = [](std::uint64_t time, Proto more) {
    return packet(more.number(8, time).message(11, instant(0)));
  };
  const TraceDump dump = dump_file(mark(0, Proto().number(42, 1).number(13, 1)) +
                                   mark(1, Proto().number(13, 2)) + mark(2, Proto().number(42, 1)) +
                                   mark(3, Proto().number(13, 2)) + mark(4, Proto().number(13, 3)) +
                                   packet(Proto().message(35, Proto().message(1, Proto().number(18, 4)))));
  CHECK(lines_of(dump.markers, {"time_ns"}) == Lines{"0", "1", "2", "4"});
  CHECK(dump.warning_count("missing_events") == 3);
}

TEST_CASE("damage costs its packet, and is reported with its place") {
  const std::string before = slot(1, "a", 0, 1) + slot(1, "b", 2, 3);
  const std::string after = slot(1, "c", 4, 5);
  const std::string packed = zlib_packed(slot(1, "lost", 8, 9));
  const auto [damage, kind] = GENERATE_COPY(table<std::string, std::string>({
      {"\0\0"s, "stray_byte"},
      {"words\n and more", "damaged_event"},
      {"\n\xff\xff\x01", "damaged_event"},
      {"\n\xff\xff\xff\xff\x7f", "damaged_event"},
      {"\n\x01\x07", "damaged_event"},
      {packet(Proto().text(50, testing::flipped(packed, packed.size() - 1))), "damaged_event"},
      {packet(Proto().text(50, zlib_packed(packet(Proto().text(50, packed))))), "damaged_event"},
      {event(4, instant(1).text(4, "\x07")), "repaired_event"},
      {event(4, Proto().number(9, 3).number(10, 5)), "unknown_name"},
  }));
  const TraceDump dump = dump_file(before + damage + after);
  CHECK(dump.slot_count == 3);
  CHECK_THAT(dump.warnings.at(kind).message, Contains("byte " + std::to_string(before.size())));
}

TEST_CASE("a packet that expands without end is refused") {
  const ScratchFolder folder;
  std::string bomb;
  const std::string megabyte = compress(std::string(1 << 20, '\n'));
  for (int i = 0; i < 100; ++i) bomb += megabyte;
  CHECK_THAT(testing::refusal_of({folder.write("bomb", packet(Proto().text(133, bomb)))}),
             Contains("byte 0 of") && Contains("64 MiB"));
}

TEST_CASE("annotations that repeat a long text without end are dropped") {
  const Proto text = Proto().number(1, 1).text(2, std::string(1 << 16, 'x'));
  Proto annotations;
  for (int i = 0; i < 20'000; ++i) annotations.message(4, Proto().number(17, 1));
  const TraceDump dump =
      dump_file(packet(Proto().message(12, Proto().message(29, text))) + slot(1, "a", 0, 1, annotations));
  CHECK(dump.slot_count == 1);
  CHECK(dump.warning_count("attributes_too_long") == 1);
}

TEST_CASE("other lists of messages are not taken for traces") {
  const ScratchFolder folder;
  const Proto kernel_report = Proto().text(1, "gemm").number(2, 32).text(6, "\x01\x01").number(10, 1);
  CHECK_THAT(testing::refusal_of({folder.write("kernel_stats.pb", Proto().message(1, kernel_report).bytes)}),
             Contains("in no format"));
}

TEST_CASE("any cut or changed byte gives a trace or a refusal") {
  const ScratchFolder folder;
  const std::string whole = rocm_run();
  const TraceDump torn = dump_file(whole.substr(0, whole.size() - 1));
  CHECK(torn.slot_count == 9);
  CHECK(torn.warning_count("cut_short") == 1);
  for (const std::size_t offset : testing::spread_offsets(whole.size(), 12)) {
    CAPTURE(offset);
    const std::string cut = folder.write("cut", whole.substr(0, offset));
    CHECK((testing::dump_unless_refused(cut, cut, true) || offset < 30));
    const std::string changed = folder.write("changed", testing::flipped(whole, offset));
    testing::dump_unless_refused(changed, changed, true);
  }
}

}  // namespace
}  // namespace rankscope::perfetto::writer
