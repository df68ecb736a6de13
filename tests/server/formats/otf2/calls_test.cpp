#include <catch2/catch.hpp>

#include "tests/server/formats/otf2/archives.h"

namespace rankscope::otf2 {

TEST_CASE("calls nest, keep a length of zero, and may lie before the origin") {
  TestArchive archive({.earliest = -5});
  archive.begin_location({});
  archive.enter(-5, kMain);
  archive.enter(10, kA);
  archive.leave(10, kA);
  archive.enter(10, kMain);
  archive.leave(20, kMain);
  archive.leave(30, kMain);
  const TraceDump dump = archive.dump(catalogue_of(1));
  CHECK(dump.format == "otf2");
  CHECK(slots_of(dump) == Lines{"0 0 main -5 30", "0 1 a 10 10", "0 1 main 10 20"});
  CHECK(dump.warnings.empty());
}

TEST_CASE("each way to break the nesting is repaired by its rule, and counted") {
  TestArchive archive;
  archive.begin_location({});
  archive.leave(1, kC);  // Nothing is open.
  archive.enter(2, kMain);
  archive.enter(3, kA);
  archive.enter(4, kB);
  archive.leave(5, kA);  // Ends b too.
  archive.leave(6, kB);  // Has been ended.
  archive.enter(7, kA);
  archive.leave(8, kB);  // Is not open, and no longer awaited.
  archive.leave(9, kMain);
  const TraceDump dump = archive.dump(catalogue_of(1));
  CHECK(slots_of(dump) == Lines{"0 0 main 2 9", "0 1 a 3 5", "0 2 b 4 5", "0 1 a 7 8"});
  for (const char* kind :
       {"leave_without_enter", "leave_of_outer_call", "leave_of_closed_call", "leave_of_other_region"}) {
    CHECK(dump.warning_count(kind) == 1);
  }
  CHECK_THAT(dump.warnings.at("leave_of_outer_call").message,
             Catch::Contains("event 5 of") && Catch::Contains("0.evt"));
}

TEST_CASE("EZTrace's way of ending a thread is no damage") {
  RawArchive archive;
  archive.clock();
  archive.region(0, "Working");
  archive.region(1, "EZTrace finalize");
  archive.location(0, 0);
  OTF2_EvtWriter_Enter(archive.events(0), nullptr, 10, 0);
  OTF2_EvtWriter_Enter(archive.events(0), nullptr, 20, 1);
  OTF2_EvtWriter_Leave(archive.events(0), nullptr, 30, 0);
  OTF2_EvtWriter_Leave(archive.events(0), nullptr, 40, 1);
  const TraceDump dump = archive.dump();
  CHECK(slots_of(dump) == Lines{"0 0 Working 10 30", "0 1 EZTrace finalize 20 30"});
  CHECK(dump.warnings.empty());
}

TEST_CASE("an open call ends at its location's last event, even one that shows nothing") {
  RawArchive archive;
  archive.clock();
  archive.region(0, "open");
  archive.location(0, 0);
  OTF2_EvtWriter_Enter(archive.events(0), nullptr, 10, 0);
  OTF2_EvtWriter_MeasurementOnOff(archive.events(0), nullptr, 20, OTF2_MEASUREMENT_OFF);
  OTF2_EvtWriter_MpiRequestTest(archive.events(0), nullptr, 30, OTF2_UNDEFINED_UINT64);
  OTF2_EvtWriter_ThreadJoin(archive.events(0), nullptr, 70, OTF2_PARADIGM_OPENMP);
  const TraceDump dump = archive.dump();
  CHECK(slots_of(dump) == Lines{"0 0 open 10 70"});
  CHECK(lines_of(dump.markers, {"time_ns", "name"}) == Lines{"20 measurement off"});
  CHECK(dump.warning_count("unclosed_slot") == 1);
  CHECK(dump.warnings.size() == 1);
}

TEST_CASE("a location's own ids and clock are translated, and regions merge by name") {
  RawArchive archive;
  archive.clock(2'000'000'000, 1000);
  archive.region(0, "wrong");
  archive.region(1'073'741'823, "work");
  archive.region(7, "work");
  archive.location(5, 0);
  archive.location(3ULL << 32, 0);
  const Owned<OTF2_IdMap, OTF2_IdMap_Free> map(OTF2_IdMap_Create(OTF2_ID_MAP_SPARSE, 1));
  OTF2_IdMap_AddIdPair(map.get(), 0, 1'073'741'823);
  OTF2_DefWriter_WriteMappingTable(archive.local(5), OTF2_MAPPING_REGION, map.get());
  OTF2_DefWriter_WriteClockOffset(archive.local(5), 0, 1000, 0);
  OTF2_DefWriter_WriteClockOffset(archive.local(5), 100, 1000, 0);
  archive.call(5, 0, 20, 41);
  archive.call(3ULL << 32, 7, 1000, 1002);
  const TraceDump dump = archive.dump();
  CHECK(slots_of(dump) == Lines{"0 0 work 10 20", "1 0 work 0 1"});
  CHECK(lines_of(dump.profile, {"function", "calls"}) == Lines{"work 2"});
}

TEST_CASE("tracks have their rank and host, and a GPU's streams join the process that drives it") {
  RawArchive archive;
  archive.clock();
  archive.region(0, "wait", OTF2_REGION_ROLE_BARRIER);
  archive.region(1, "my_kernel", 40, OTF2_PARADIGM_HIP);
  archive.region(2, "unheard of", 200, 200);
  auto* global = archive.global();
  OTF2_GlobalDefWriter_WriteSystemTreeNode(global, 4, archive.text("n17"), archive.text("node"),
                                           OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  OTF2_GlobalDefWriter_WriteSystemTreeNode(global, 5, archive.text("0"), archive.text("socket"), 4);
  OTF2_GlobalDefWriter_WriteLocationGroup(global, 0, archive.text("GPU"),
                                          OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 4, 8);
  archive.process(8, 5);
  archive.process(9, 4);
  archive.location(1, 0, "stream", OTF2_LOCATION_TYPE_ACCELERATOR_STREAM);
  archive.location(2, 8);
  archive.location(3, 9);
  archive.location(4, 9, "idle");
  archive.group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, {3, 2});
  archive.call(1, 1, 0, 3);
  archive.call(2, 0, 0, 2);
  archive.call(3, 2, 0, 1);
  const TraceDump dump = archive.dump();
  CHECK(lines_of(dump.tracks, {"process", "host", "kind", "thread"}) ==
        Lines{"0 n17 main 0", "1 n17 main 0", "1 n17 gpu null"});
  CHECK(lines_of(dump.profile, {"function", "category"}) ==
        Lines{"my_kernel gpu", "wait synchronisation", "unheard of compute"});
}

TEST_CASE("a slot has its source line and the attributes of its enter") {
  Catalogue catalogue = catalogue_of(1);
  catalogue.regions[kMain].source_file = "main.c";
  catalogue.regions[kMain].source_line = 12;
  catalogue.attributes = {{"count"}, {"ratio", OTF2_TYPE_DOUBLE}, {"caller", OTF2_TYPE_REGION}};
  const Owned<OTF2_AttributeList, OTF2_AttributeList_Delete> list(OTF2_AttributeList_New());
  OTF2_AttributeList_AddInt64(list.get(), 0, -3);
  OTF2_AttributeList_AddDouble(list.get(), 1, 0.5);
  OTF2_AttributeList_AddRegionRef(list.get(), 2, kB);
  TestArchive archive;
  archive.begin_location({});
  archive.enter(0, kMain, list.get());
  archive.enter(1, kA);
  CHECK(lines_of(archive.dump(catalogue).slots, {"attributes", "source_file", "source_line"}) ==
        Lines{R"({"count":-3,"ratio":0.5,"caller":"b"} main.c 12)", "null null null"});
}

TEST_CASE("a sampled stack holds until the next event, and a context's leave returns to its parent") {
  RawArchive archive;
  archive.clock();
  archive.region(0, "main");
  archive.region(1, "a");
  archive.location(0, 0);
  const auto define = [&](OTF2_CallingContextRef id, OTF2_RegionRef region, OTF2_CallingContextRef parent) {
    OTF2_GlobalDefWriter_WriteCallingContext(archive.global(), id, region,
                                             OTF2_UNDEFINED_SOURCE_CODE_LOCATION, parent);
  };
  define(2, 1, 1);
  define(1, 1, 0);
  define(0, 0, OTF2_UNDEFINED_CALLING_CONTEXT);
  define(9, 1, 9);
  auto* events = archive.events(0);
  OTF2_EvtWriter_CallingContextSample(events, nullptr, 0, 2, 1, 0);
  OTF2_EvtWriter_CallingContextEnter(events, nullptr, 10, 1, 1);
  OTF2_EvtWriter_CallingContextLeave(events, nullptr, 30, 1);
  OTF2_EvtWriter_CallingContextSample(events, nullptr, 70, 77, 1, 0);  // Undefined.
  OTF2_EvtWriter_CallingContextSample(events, nullptr, 80, 9, 1, 0);   // Its own caller.
  OTF2_EvtWriter_CallingContextSample(events, nullptr, 81, 0, 1, 0);
  const TraceDump dump = archive.dump();
  CHECK_FALSE(dump.slot_count);
  CHECK(lines_of(dump.profile, {"function", "inclusive_ns", "exclusive_ns"}) ==
        Lines{"main 70 40", "a 31 31"});
  CHECK(dump.warning_count("undefined_context") == 2);
}

TEST_CASE("metrics become counters in their unit, with their scope") {
  RawArchive archive;
  archive.clock();
  auto* global = archive.global();
  const auto member = [&](OTF2_MetricMemberRef id, const char* name, OTF2_MetricMode mode, OTF2_Base base,
                          int exponent) {
    OTF2_GlobalDefWriter_WriteMetricMember(global, id, archive.text(name), 0, OTF2_METRIC_TYPE_OTHER, mode,
                                           OTF2_TYPE_INT64, base, exponent, archive.text("u"));
  };
  member(0, "power", OTF2_METRIC_ACCUMULATED_START, OTF2_BASE_DECIMAL, 3);
  member(1, "written", OTF2_METRIC_ACCUMULATED_LAST, OTF2_BASE_BINARY, 1);
  const std::array<OTF2_MetricMemberRef, 2> members = {0, 1};
  OTF2_GlobalDefWriter_WriteMetricClass(global, 0, 2, members.data(), OTF2_METRIC_ASYNCHRONOUS,
                                        OTF2_RECORDER_KIND_ABSTRACT);
  OTF2_GlobalDefWriter_WriteSystemTreeNode(global, 0, archive.text("rack"), 0,
                                           OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  OTF2_GlobalDefWriter_WriteMetricInstance(global, 1, 0, 1, OTF2_SCOPE_SYSTEM_TREE_NODE, 0);
  archive.region(0, "main");
  archive.location(0, 0);
  archive.location(1, 0, "", OTF2_LOCATION_TYPE_METRIC);
  archive.call(0, 0, 0, 10);
  const std::array<OTF2_Type, 2> types = {OTF2_TYPE_INT64, OTF2_TYPE_INT64};
  for (std::int64_t time = 1; time <= 3; ++time) {
    const std::array<OTF2_MetricValue, 2> values = {{{.signed_int = 5 - time}, {.signed_int = time}}};
    OTF2_EvtWriter_Metric(archive.events(1), nullptr, time, 1, 2, types.data(), values.data());
  }
  const TraceDump dump = archive.dump();
  CHECK(dump.tracks.size() == 1);
  REQUIRE(lines_of(dump.counters, {"name", "scope", "unit"}) == Lines{"power rack u", "written rack u"});
  CHECK(dump.counters[0].at("accumulated").integer == 0);  // It falls, whatever was declared.
  CHECK(dump.counters[1].at("accumulated").integer == 1);
  CHECK_THAT(lines_of(dump.counter_values, {"name", "time_ns", "value"}),
             Catch::UnorderedEquals(Lines{"power 1 4000", "power 2 3000", "power 3 2000", "written 1 2",
                                          "written 2 6", "written 3 12"}));
}

TEST_CASE("a metric's value holds for the interval that its mode names") {
  const auto [mode, expected] =
      GENERATE(table<OTF2_MetricMode, Lines>({{OTF2_METRIC_ABSOLUTE_NEXT, {"1 10", "2 20", "3 30"}},
                                              {OTF2_METRIC_ABSOLUTE_LAST, {"1 20", "2 30", "3 30"}},
                                              {OTF2_METRIC_ACCUMULATED_LAST, {"1 10", "2 30", "3 60"}},
                                              {OTF2_METRIC_ACCUMULATED_NEXT, {"1 0", "2 10", "3 30"}}}));
  RawArchive archive;
  archive.clock();
  const OTF2_MetricMemberRef member = 0;
  OTF2_GlobalDefWriter_WriteMetricMember(archive.global(), member, archive.text("m"), 0,
                                         OTF2_METRIC_TYPE_OTHER, mode, OTF2_TYPE_INT64, OTF2_BASE_DECIMAL, 0,
                                         archive.text("u"));
  OTF2_GlobalDefWriter_WriteMetricClass(archive.global(), 0, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
                                        OTF2_RECORDER_KIND_CPU);
  archive.region(0, "main");
  archive.location(0, 0);
  archive.call(0, 0, 0, 1);
  const OTF2_Type type = OTF2_TYPE_INT64;
  for (std::int64_t time = 1; time <= 3; ++time) {
    const OTF2_MetricValue value{.signed_int = 10 * time};
    OTF2_EvtWriter_Metric(archive.events(0), nullptr, time, 0, 1, &type, &value);
  }
  CHECK(lines_of(archive.dump().counter_values, {"time_ns", "value"}) == expected);
}

}  // namespace rankscope::otf2
