#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "common/error.h"
#include "server/base/pack.h"
#include "server/import/external_sorter.h"
#include "server/import/growing_tree.h"
#include "tests/serving/trace_dump.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {
namespace {

TraceDump dump_script(const std::function<void(TraceSink&)>& script) {
  return dump_trace({"script"}, {.options = {.memory_bytes = 16 << 10},
                                 .script = [&](std::size_t, TraceSink& sink) { script(sink); }});
}

/// The lane rule, word for word.
Lines plain_lanes(std::vector<Interval> slots) {
  std::ranges::stable_sort(slots, {}, [](Interval slot) { return std::pair(slot.begin, -slot.end); });
  std::vector<std::vector<Time>> stacks;
  std::vector<Lines> lanes;
  for (const Interval slot : slots) {
    for (std::size_t lane = 0;; ++lane) {
      stacks.resize(std::max(stacks.size(), lane + 1));
      lanes.resize(stacks.size());
      std::vector<Time>& stack = stacks[lane];
      while (!stack.empty() && stack.back() <= slot.begin) stack.pop_back();
      if (!stack.empty() && slot.end > stack.back()) continue;
      lanes[lane].push_back(fmt::format("{} {} f {} {}", lane, stack.size(), slot.begin, slot.end));
      stack.push_back(slot.end);
      break;
    }
  }
  Lines all;
  for (const Lines& lane : lanes) all.insert(all.end(), lane.begin(), lane.end());
  return all;
}

}  // namespace

TEST_CASE("the external sorter agrees with std::sort however little memory it has") {
  const std::uint64_t bytes = GENERATE(1, 800, 1 << 20);
  const ScratchFolder folder;
  ExternalSorter<std::uint64_t> sorter({folder.path(), bytes});
  std::mt19937_64 random(bytes);
  for (const std::size_t count : {0, 1, 100, 3001}) {
    std::vector<std::uint64_t> expected(count);
    for (std::uint64_t& number : expected) sorter.add(number = random() % 1000);
    std::ranges::sort(expected);
    std::vector<std::uint64_t> got;
    while (const std::uint64_t* number = sorter.next()) got.push_back(*number);
    CHECK(got == expected);
    CHECK(std::filesystem::is_empty(folder.path()));
    sorter.clear();
  }
}

TEST_CASE("the external sorter agrees with std::sort on keyed records that come in sorted runs") {
  struct Keyed {
    std::int64_t key;
    std::uint64_t value;
    std::int64_t sort_key() const { return key; }
    auto operator<=>(const Keyed&) const = default;
  };
  const std::uint64_t bytes = GENERATE(100'000, 1 << 20);
  const std::size_t runs = GENERATE(1, 2, 8, 9, 500);
  const ScratchFolder folder;
  ExternalSorter<Keyed> sorter({folder.path(), bytes});
  std::mt19937_64 random(runs);
  std::vector<Keyed> expected;
  for (std::size_t run = 0; run < runs; ++run) {
    for (std::uint64_t i = 0, value = 0; i < 9000 / runs; ++i)
      sorter.add(
          expected.emplace_back(Keyed{static_cast<std::int64_t>(random() % 2), value += random() % 9}));
  }
  std::ranges::sort(expected);
  std::vector<Keyed> got;
  while (const Keyed* record = sorter.next()) got.push_back(*record);
  CHECK(got == expected);
}

TEST_CASE("a growing tree numbers its contexts as a map does") {
  const std::uint32_t functions = GENERATE(3, 300, 30'000);
  std::mt19937 random(functions);
  GrowingTree tree;
  std::map<std::pair<ContextId, FunctionId>, ContextId> plain;
  std::vector<ContextId> got;
  std::vector<ContextId> expected;
  for (int i = 0; i < 20'000; ++i) {
    // A few parents are busy, and most are not.
    const auto parent = static_cast<ContextId>(random() % (plain.size() + 1) % (i % 2 == 0 ? 4 : kNone));
    const auto function = static_cast<FunctionId>(random() % functions);
    got.push_back(tree.child(parent, function));
    expected.push_back(plain.try_emplace({parent, function}, plain.size() + 1).first->second);
  }
  CHECK(got == expected);
}

TEST_CASE("slots in any order follow the lane rule") {
  const unsigned seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  std::vector<Interval> slots(400);
  for (Interval& slot : slots) {
    slot.begin = static_cast<Time>(random() % 1000);
    slot.end = slot.begin + static_cast<Time>(random() % (1U << seed));
  }
  const TraceDump dump = dump_script([&](TraceSink& sink) {
    const TrackRef track = sink.add_track({}, Arrival::any_order);
    for (const Interval slot : slots) sink.slot(track, slot, sink.function("f"));
  });
  const Lines expected = plain_lanes(slots);
  CHECK(slots_of(dump) == expected);
  CHECK(std::cmp_equal(dump.warning_count("overlapping_slot"),
                       std::ranges::count_if(expected, [](auto& line) { return !line.starts_with("0 "); })));
}

TEST_CASE("begins and ends in any order are paired, and their attributes joined") {
  const TraceDump dump = dump_script([](TraceSink& sink) {
    const TrackRef track = sink.add_track({}, Arrival::any_order);
    sink.leave(track, 30, sink.attributes(R"({"b":2})"));
    sink.leave(track, 5);
    sink.enter(track, 20, sink.function("inner"), sink.attributes(R"({"a":1})"));
    sink.enter(track, 10, sink.function("outer"));
    sink.close_track(track, 50);
  });
  CHECK(lines_of(dump.slots, {"function", "begin_ns", "end_ns", "attributes"}) ==
        Lines{"outer 10 50 null", R"(inner 20 30 {"a":1,"b":2})"});
  CHECK(dump.warning_count("end_without_begin") == 1);
  CHECK(dump.warning_count("unclosed_slot") == 1);
}

TEST_CASE("of a repeated attribute the last value has the key, and no other value is lost") {
  const auto joined = [](const char* at_begin, const char* at_end) {
    const TraceDump dump = dump_script([&](TraceSink& sink) {
      const TrackRef track = sink.add_track({}, Arrival::any_order);
      sink.enter(track, 10, sink.function("call"), sink.attributes(at_begin));
      sink.leave(track, 20, sink.attributes(at_end));
    });
    return dump.slots.at(0).at("attributes").text;
  };
  CHECK(joined(R"({"a":1,"b":"x"})", R"({"a":12345678901234567890})") ==
        R"j({"a (earlier)":1,"b":"x","a":12345678901234567890})j");
  CHECK(joined(R"({ "a" : [1,{"b":2}] })", R"({"b":3,"a":[1,{"b":2}]})") == R"({"b":3,"a":[1,{"b":2}]})");
  CHECK(joined(R"j({"a":1,"a":2,"a (earlier)":3})j", R"({"a":4})") ==
        R"j({"a (earlier 2)":1,"a (earlier 3)":2,"a (earlier)":3,"a":4})j");
  CHECK(joined(R"({"t":"\",\"a\":}", "n":{"a":1}})", R"({"a":2})") ==
        R"({"t":"\",\"a\":}", "n":{"a":1},"a":2})");
}

TEST_CASE("what is repaired in an ordered track is counted") {
  const TraceDump dump = dump_script([](TraceSink& sink) {
    const TrackRef track = sink.add_track({.name = "worker"}, Arrival::in_order);
    sink.enter(track, 10, sink.function("f"));
    sink.leave(track, 8);
    sink.enter(track, kTimeLimit, sink.function("g"));
  });
  CHECK(slots_of(dump) == Lines{"0 0 f 10 10"});
  CHECK_THAT(dump.warnings.at("time_runs_backwards").message, Catch::Contains("at 8 ns, on \"worker\""));
  CHECK(dump.warning_count("time_out_of_range") == 1);
}

TEST_CASE("calls beyond the deepest stack count for their caller") {
  const TraceDump dump = dump_script([](TraceSink& sink) {
    const TrackRef track = sink.add_track({}, Arrival::in_order);
    for (Time time = 0; time < 65540; ++time) sink.enter(track, time, sink.function("f"));
    for (Time time = 65540; time < 2 * 65540; ++time) sink.leave(track, time);
  });
  CHECK(lines_of(dump.profile, {"calls", "inclusive_ns"}) == Lines{"65535 131079"});
  CHECK(dump.warning_count("stack_too_deep") == 5);
}

TEST_CASE("links with one key are matched in order, and lone ends are counted") {
  const TraceDump dump = dump_script([](TraceSink& sink) {
    const ProcessRef process = sink.add_process({.rank = 3});
    for (const Time time : {1, 2}) sink.link_start(link_key("k"), {time, TrackRef::none, process}, {});
    sink.link_end(link_key("k"), {10}, {.bytes = 8});
    sink.link_start(link_key("k"), {3}, {.bytes = 5});
    for (const Time time : {20, 30, 40}) sink.link_end(link_key("k"), {time}, {.bytes = 9});
  });
  CHECK(lines_of(dump.arrows, {"from_process", "send_ns", "receive_ns", "bytes"}) ==
        Lines{"3 1 10 8", "3 2 20 9", "null 3 30 5"});
  CHECK(dump.warning_count("unmatched_link") == 1);
}

TEST_CASE("parts are placed on one clock") {
  const auto script = [](std::size_t part, TraceSink& sink) {
    const TrackRef track = sink.add_track({.process = sink.add_process({.rank = part})}, Arrival::any_order);
    sink.slot(track, {100, 110}, sink.function("f"));
    sink.marker({105, track}, sink.text("m"));
    sink.place_part(part == 0 ? 5'000 : 4'000, 100);
  };
  const TraceDump dump = dump_trace({"script"}, {.ranks = 2, .script = script, .parts = 2});
  CHECK(slots_of(dump) == Lines{"0 0 f 1000 1010", "1 0 f 0 10"});
  CHECK(lines_of(dump.markers, {"track", "time_ns"}) == Lines{"1 5", "0 1005"});
}

TEST_CASE("a function means what all parts say of it, also if one asked for its meaning before") {
  const auto script = [](std::size_t part, TraceSink& sink) {
    const TrackRef track = sink.add_track({.process = sink.add_process({.rank = part})}, Arrival::any_order);
    // The last two are one name, in Latin-1 and in UTF-8.
    for (Time now = 0; const char* name : {"first", "second", "caf\xe9", "caf\xc3\xa9"}) {
      const FunctionRef function = sink.function(name);
      sink.meaning(function);
      if (static_cast<std::size_t>(now) == part)
        sink.describe(function, {.hints = {.category = Category::io}, .color = 7});
      sink.meaning(function);
      sink.slot(track, {now, now + 1}, function);
      ++now;
    }
  };
  const TraceDump dump = dump_trace({"script"}, {.ranks = GENERATE(1, 2), .script = script, .parts = 2});
  CHECK(lines_of(dump.profile, {"function", "category", "calls"}) ==
        Lines{"café compute 4", "first io 2", "second io 2"});
  CHECK(dump.file_colors == std::map<std::string, std::uint32_t>{{"first", 7}, {"second", 7}});
}

TEST_CASE("source records that are out of order or absurd cost only themselves") {
  const ScratchFolder folder;
  std::string records;
  for (const auto& record :
       std::vector<std::pair<std::uint64_t, std::uint32_t>>{{10, 1}, {30, 9}, {20, 2}, {99999, 1}, {40, 1}})
    records += pack(record);
  const std::string file = folder.write("records", records);
  const TraceDump dump = dump_script([&](TraceSink& sink) {
    sink.map_track(sink.add_track({}, Arrival::in_order), {.path = file, .count = 5, .plausible = {0, 1000}});
    sink.map_ids(std::array{std::pair(1U, sink.context(ContextRef::idle, sink.function("a"))),
                            std::pair(2U, sink.context(ContextRef::idle, sink.function("b")))});
  });
  CHECK(slots_of(dump) == Lines{"0 0 a 10 20", "0 0 b 20 30"});
  CHECK(dump.warning_count("samples_out_of_order") == 1);
  CHECK(dump.warning_count("unknown_context") == 1);
  CHECK_THAT(dump.warnings.at("absurd_sample").message, Catch::Contains("byte 36 of"));
}

TEST_CASE("a failure on another rank reaches the client and leaves nothing behind") {
  const ScratchFolder cache;
  const auto script = [](std::size_t part, TraceSink&) {
    if (part == 2) fail(ErrorCode::corrupt, "part 2 is unreadable");
  };
  CHECK_THROWS_WITH(
      dump_trace({"script"},
                 {.ranks = 3, .options = {.cache_dir = cache.path()}, .script = script, .parts = 3}),
      "part 2 is unreadable");
  CHECK(std::filesystem::is_empty(cache.path()));
}

TEST_CASE("pairs of processes that also all meet are stored as one collective of four") {
  constexpr Time kMillisecond = 1'000'000;
  const TraceDump dump = dump_script([](TraceSink& sink) {
    sink.infer_collectives();
    for (std::uint32_t rank = 0; rank < 4; ++rank) {
      const TrackRef track = sink.add_track({.process = sink.add_process({.rank = rank})}, Arrival::in_order);
      for (const Time end : {rank < 2 ? 10 : 14, 30, rank < 2 ? 43 : 51, 70}) {
        sink.enter(track, end * kMillisecond - 20'000 - Time{rank} * 10'000, sink.function("MPI_Barrier"));
        sink.leave(track, end * kMillisecond);
      }
    }
  });
  CHECK(lines_of(dump.collectives, {"members", "end_ns"}) ==
        Lines{"2 10000000", "2 14000000", "4 30000000", "2 43000000", "2 51000000", "4 70000000"});
}

TEST_CASE("a user's category rules come before the built-in ones") {
  const auto script = [](std::size_t, TraceSink& sink) {
    const TrackRef track = sink.add_track({}, Arrival::any_order);
    Time now = 0;
    for (const char* name : {"MPI_Send", "MPI_Barrier", "MPI_File_write", "halo", "MPI_Init"}) {
      sink.slot(track, {now, now + 1}, sink.function(name));
      ++now;
    }
  };
  const TraceDump dump = dump_trace(
      {"script"},
      {.options = {.category_rules = "# mine\r\ncommunication hal.\r\ncompute MPI_Init"}, .script = script});
  CHECK(lines_of(dump.profile, {"function", "category"}) ==
        Lines{"MPI_Barrier synchronisation", "MPI_File_write io", "MPI_Init compute",
              "MPI_Send communication", "halo communication"});
  CHECK_THROWS_WITH(dump_trace({"script"}, {.options = {.category_rules = "\nwaiting x"}, .script = script}),
                    Catch::Contains("line 2"));
}

}  // namespace rankscope::testing
