#include <fmt/core.h>

#include "tests/server/formats/chrome/fixture.h"

namespace rankscope::chrome {
namespace {

TEST_CASE("times keep all 19 digits, and begin and end are each rounded once") {
  const TraceDump dump = dump_json(R"({'displayTimeUnit': 'ns', 'traceEvents': [
    {'ph': 'X', 'name': 'inner', 'ts': 1712195495519761.1334, 'dur': 4e-4},
    {'ph': 'X', 'name': 'outer', 'ts': '1712195495519761.132', 'dur': '2'},
    {'ph': 'M', 'name': 'thread_name', 'ts': 0, 'args': {'name': 'one'}},
    {'ph': 'i', 'name': 'first', 'ts': 1712195495519761}, {}]})");
  CHECK(slots_of(dump) == Lines{"0 0 outer 132 2132", "0 1 inner 133 134"});
  CHECK(dump.warnings.empty());
}

TEST_CASE("B and E pair after sorting, whatever the name of the E") {
  const TraceDump dump = dump_json(R"([
    {'ph': 'E', 'ts': 0}, {'ph': 'E', 'name': 'a', 'ts': 3, 'args': {'y': 2}}, {'ph': 'E', 'ts': 4, 'dur': 9},
    {'ph': 'B', 'name': 'b', 'ts': 2, 'args': {'x': 1}}, {'ph': 'B', 'name': 'a', 'ts': 1}])");
  CHECK(slots_of(dump) == Lines{"0 0 a 1000 4000", "0 1 b 2000 3000"});
  CHECK_THAT(dump.slots[1].at("attributes").text, Contains("\"x\"") && Contains("\"y\""));
  CHECK(dump.warning_count("end_without_begin") == 1);
}

TEST_CASE("a slot without an end lasts to the last event of its thread") {
  const TraceDump dump = dump_json(R"([
    {'ph': 'B', 'name': 'a', 'ts': 0}, {'ph': 'X', 'name': 'b', 'ts': 1}, {'ph': 'i', 'name': 'm', 'ts': 5},
    {'ph': 'X', 'name': 'c', 'tid': 1, 'ts': 9, 'dur': -3}])");
  CHECK(slots_of(dump) == Lines{"0 0 a 0 5000", "0 1 b 1000 5000", "1 0 c 9000 9000"});
  CHECK(dump.warning_count("negative_duration") == 1);
}

TEST_CASE("overlapping slots keep their lengths") {
  const TraceDump dump =
      dump_json("[{'ph':'X','name':'a','ts':0,'dur':2},{'ph':'X','name':'b','ts':1,'dur':2}]");
  CHECK(slots_of(dump) == Lines{"0 0 a 0 2000", "1 0 b 1000 3000"});
}

TEST_CASE("ids are compared as text, and metadata may come last") {
  const TraceDump dump = dump_json(R"([
    {'ph': 'X', 'name': 'a', 'pid': 10, 'tid': 7, 'ts': 0, 'dur': 3},
    {'ph': 'X', 'name': 'b', 'pid': '10', 'tid': '7', 'ts': 1, 'dur': 1},
    {'ph': 'X', 'name': 'c', 'pid': 10.0, 'tid': 10.0, 'ts': 0, 'dur': 1},
    {'ph': 'X', 'name': 'd', 'pid': 9, 'tid': 139627874611776, 'ts': 0, 'dur': 1},
    {'ph': 'M', 'name': 'thread_name', 'pid': 10, 'tid': 7, 'args': {'name': 'loader'}},
    {'ph': 'M', 'name': 'thread_name', 'pid': 11, 'tid': 1, 'args': {'name': 'unused'}},
    {'ph': 'M', 'name': 'process_name', 'pid': 10, 'args': {'name': 'app'}}])");
  CHECK(lines_of(dump.tracks, {"process", "process_name", "pid", "tid", "kind"}) ==
        Lines{"0 pid 9 9 139627874611776 main", "1 app 10 10 main", "1 app 10 7 thread"});
  CHECK_THAT(dump.tracks[2].at("name").text, Contains("loader"));
}

TEST_CASE("async groups lie side by side, apart from their threads") {
  const TraceDump dump = dump_json(R"([
    {'ph': 'X', 'name': 'work', 'ts': 0, 'dur': 9},
    {'ph': 'e', 'cat': 'net', 'name': 'get', 'id': '0x1', 'tid': 5, 'ts': 8},
    {'ph': 'b', 'cat': 'net', 'name': 'get', 'id': '0x1', 'ts': 1},
    {'ph': 'b', 'cat': 'net', 'name': 'dns', 'id': '0x1', 'ts': 2},
    {'ph': 'e', 'cat': 'net', 'name': 'dns', 'id': '0x1', 'ts': 3},
    {'ph': 'S', 'cat': 'net', 'name': 'put', 'id2': {'local': '0x1'}, 'ts': 4},
    {'ph': 'F', 'cat': 'net', 'name': 'put', 'id2': {'local': '0x1'}, 'ts': 5},
    {'ph': 'e', 'cat': 'net', 'name': 'late', 'id': 2, 'ts': 0},
    {'ph': 'b', 'cat': 'net', 'name': 'late', 'id': 2, 'ts': 8}])");
  CHECK(slots_of(dump) == Lines{"0 0 work 0 9000", "1 0 get 1000 8000", "1 1 dns 2000 3000",
                                "1 0 late 8000 9000", "2 0 put 4000 5000"});
  CHECK(lines_of(dump.tracks, {"kind"}) == Lines{"main", "other", "other"});
  CHECK(dump.warning_count("unopened_async") == 1);
  CHECK(dump.warning_count("unclosed_async") == 1);
}

TEST_CASE("an async slot has the attributes of both its ends") {
  const TraceDump dump = dump_json(R"([
    {'ph': 'b', 'name': 'get', 'id': 1, 'ts': 1, 'args': {'url':'a'}},
    {'ph': 'e', 'name': 'get', 'id': 1, 'ts': 2, 'args': {'status':200}}])");
  CHECK(dump.slots.at(0).at("attributes").text == R"({"url":"a","status":200})");
}

TEST_CASE("an export's damaged facts cost only their event") {
  const TraceDump dump = dump_json(R"({'rankscopeFacts': true, 'traceEvents': [
    {'ph': 'M', 'pid': 5, 'tid': 0, 'name': 'process_name',
     'args': {'facts': {'rank': 5, 'key': '', 'name': 'n', 'host': 'h'}}},
    {'ph': 'M', 'pid': 5, 'tid': 0, 'name': 'process_name',
     'args': {'facts': {'rank': -1, 'key': '', 'name': 'other', 'host': 'h'}}},
    {'ph': 'M', 'pid': 5, 'tid': 1, 'name': 'thread_name', 'args': {'facts': {'name': 't', 'kind': 'x', 'lane': 0}}},
    {'ph': 'M', 'pid': 5, 'tid': 1, 'name': 'collective_facts', 'args': []},
    {'ph': 'B', 'pid': 5, 'tid': 1, 'name': 'a', 'ts': 1},
    {'ph': 'X', 'pid': 5, 'tid': 1, 'name': 'a', 'ts': 1, 'dur': 1}]})");
  CHECK(slots_of(dump) == Lines{"0 0 a 1000 2000"});
  CHECK(lines_of(dump.tracks, {"name", "host", "process"}) == Lines{"n h 5"});
  CHECK(dump.warning_count("damaged_event") == 4);
}

TEST_CASE("async groups share tracks") {
  std::string events = "[";
  for (int id = 0; id < 500; ++id) {
    for (const auto& [phase, time] : {std::pair{"b", id}, std::pair{"e", id + 3}}) {
      events += fmt::format("{{'ph':'{}','name':'a','id':{},'ts':{}}},", phase, id, time);
    }
  }
  const TraceDump dump = dump_json(events + "]");
  CHECK(dump.tracks.size() == 3);
  CHECK(dump.slot_count == 500);
  CHECK(dump.warnings.empty());
}

TEST_CASE("flows join their steps in the order of time") {
  const TraceDump dump = dump_json(R"([
    {'ph': 'X', 'name': 'a', 'tid': 1, 'ts': 0, 'dur': 9, 'bind_id': 4, 'flow_out': true},
    {'ph': 'X', 'name': 'b', 'tid': 2, 'ts': 1, 'dur': 9, 'bind_id': 4, 'flow_in': true},
    {'ph': 't', 'name': 'go', 'id': 4, 'tid': 2, 'ts': 3},
    {'ph': 's', 'name': 'go', 'id': 4, 'tid': 1, 'ts': 2},
    {'ph': 'f', 'name': 'go', 'id': 4, 'tid': 1, 'ts': 5, 'bp': 'e'},
    {'ph': 'f', 'name': 'other', 'id': 4, 'tid': 1, 'ts': 4, 'bp': 'e'}])");
  CHECK(lines_of(dump.arrows, {"kind", "from_track", "to_track", "send_ns", "receive_ns"}) ==
        Lines{"flow 0 1 0 1000", "flow 0 1 2000 3000", "flow 1 0 3000 5000"});
  CHECK(dump.warning_count("unmatched_flow") == 1);
}

TEST_CASE("counters, instants and other phases") {
  const TraceDump dump = dump_json(R"([
    {'ph': 'X', 'name': 'a', 'ts': 0, 'dur': 9},
    {'ph': 'C', 'name': 'heap', 'ts': 2, 'args': {'used': 3, 'free': '0.5'}},
    {'ph': 'C', 'name': 'heap', 'ts': 1, 'args': {'used': 2}},
    {'ph': 'C', 'name': 'queue', 'id': 7, 'ts': 1, 'args': {'value': 4}},
    {'ph': 'i', 'name': 't', 'ts': 1}, {'ph': 'I', 'name': 'p', 's': 'p', 'ts': 2},
    {'ph': 'i', 'name': 'g', 's': 'g', 'ts': 3}, {'ph': 'P', 'ts': 4}])");
  CHECK_THAT(lines_of(dump.counter_values, {"name", "time_ns", "value"}),
             Catch::UnorderedEquals(
                 Lines{"heap free 2000 0.5", "heap used 1000 2", "heap used 2000 3", "queue[7] 1000 4"}));
  CHECK(lines_of(dump.markers, {"name", "process", "track"}) == Lines{"t 0 0", "p 0 null", "g null null"});
  CHECK(dump.warning_count("skipped_phase") == 1);
}

TEST_CASE("a file without events opens and says why it is empty") {
  CHECK(dump_json("[").warning_count("no_events") == 1);
  CHECK(dump_json("{'traceEvents': [], 'samples': [{'sf': 1}]}").warning_count("skipped_samples") == 1);
  CHECK(dump_json("{'traceEvents': [], 'systemTraceEvents': '# tracer'}")
            .warning_count("skipped_system_trace") == 1);
  CHECK(dump_json("{'systemTraceEvents': '', 'traceEvents': []}").warning_count("skipped_system_trace") == 0);
}

}  // namespace
}  // namespace rankscope::chrome
