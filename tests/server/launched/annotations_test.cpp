// Annotations are no work, in tables and in frames.
#include <catch2/catch.hpp>

#include "proto/rankscope.pb.h"
#include "server/model/sink.h"
#include "tests/serving/trace_dump.h"

namespace rankscope::testing {
namespace {

constexpr Time kKernels = 2048;  // Enough for the index to keep tiles.
constexpr Time kPitch = 64;
constexpr Time kRunEnd = 2 * kKernels * kPitch;

/// `forward` takes 100 on the host. On the stream it spans the run, of whose first half kernels fill a
/// quarter. The first kernel has a range of its own length inside it.
void write_annotated_run(std::size_t /*part*/, TraceSink& sink) {
  const ProcessRef process = sink.add_process({.rank = 0});
  const auto track = [&](TrackKind kind) {
    return sink.add_track({.process = process, .kind = kind}, Arrival::any_order);
  };
  const auto function = [&](std::string_view name, MeaningHints hints) {
    sink.describe(sink.function(name), {hints});
    return sink.function(name);
  };
  const FunctionRef forward = function("forward", {.gpu_role = Role::annotation});
  sink.slot(track(TrackKind::thread), {0, 100}, forward);
  const TrackRef stream = track(TrackKind::gpu);
  sink.slot(stream, {0, kRunEnd}, forward);
  for (Time begin = 0; begin < kKernels * kPitch; begin += kPitch)
    sink.slot(stream, {begin, begin + kPitch / 4}, function("gemm", {.gpu_role = Role::kernel}));
  sink.slot(stream, {0, kPitch / 4}, function("inner", {.gpu_role = Role::annotation}));
  sink.slot(track(TrackKind::other), {0, kRunEnd}, function("profiler", {.role = Role::annotation}));
}

TEST_CASE("annotations are no work") {
  LocalServer server({"run"}, {.script = write_annotated_run});
  pb::Request request;

  SECTION("in tracks") {
    request.mutable_tracks();
    CHECK(lines_of(server.table(request), {"active_ns"}) == Lines{"100", "32768", "0"});
  }
  SECTION("a profile has one row for a name, with its parts") {
    request.mutable_profile()->mutable_function()->set_text("forward");
    CHECK(lines_of(server.table(request), {"calls", "exclusive_ns", "host_calls", "host_exclusive_ns",
                                           "gpu_inclusive_ns", "annotation_ns"}) ==
          Lines{"2 229476 1 100 262144 229376"});
  }
  SECTION("a profile for people has them last") {
    pb::ProfileRequest& query = *request.mutable_profile();
    query.set_annotations_apart(true);
    CHECK(lines_of(server.table(request), {"function", "category", "exclusive_ns"}) ==
          Lines{"gemm gpu 32768", "forward compute 100", "profiler annotation 262144",
                "forward annotation 229376", "inner annotation 16"});
    query.set_grouping(pb::ProfileRequest::CATEGORY);
    CHECK(lines_of(server.table(request), {"category", "exclusive_ns"}) ==
          Lines{"gpu 32768", "compute 100", "annotation 491520"});
    query.set_grouping(pb::ProfileRequest::TREE);
    CHECK(lines_of(server.table(request), {"function", "inclusive_ns"}) ==
          Lines{"forward 32868", "gemm 32768"});
  }
  SECTION("in a comparison") {
    request.mutable_compare()->set_base(pb::CompareRequest::SAME_TRACE);
    request.mutable_compare()->mutable_base_window()->set_to_ns(64);
    const auto tables = server.tables(request);
    CHECK(lines_of(tables.at(""), {"base_active_ns", "new_active_ns"}) == Lines{"80 32868"});
    CHECK(lines_of(tables.at("functions"), {"function", "change_ns"}) ==
          Lines{"gemm 32752", "forward 36", "profiler 262080", "inner 0"});
  }
  SECTION("in the cells of frames, whether from tiles or from steps") {
    pb::ActivityRequest& query = *request.mutable_activity();
    query.set_columns(GENERATE(4, 4096));
    query.mutable_window()->set_to_ns(kRunEnd);
    pb::Range& tracks = *query.mutable_selection()->add_tracks();
    tracks.set_first(1);
    tracks.set_last(2);
    const Record activity = server.table(request).at(0);
    const std::vector<Value>& gpu = activity.at("gpu").list;
    for (std::size_t column = 0; column < gpu.size(); ++column) {
      // A quarter rounds to two sevenths, on one track of two.
      REQUIRE(gpu[column].real == Approx(2 * column < gpu.size() ? 1.0 / 7 : 0));
      REQUIRE(activity.at("compute").list[column].real == 0);
    }
  }
  SECTION("a trace without launches says so") {
    request.mutable_launched_profile();
    CHECK_THROWS_WITH(server.table(request), Catch::Contains("records no launches"));
  }
}

}  // namespace
}  // namespace rankscope::testing
