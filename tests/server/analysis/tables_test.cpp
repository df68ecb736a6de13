// The critical path, the matrix, iterations and histograms, on runs worked out on paper.
#include <catch2/catch.hpp>

#include "tests/server/analysis/paper_run.h"

namespace rankscope::testing {
namespace {

/// Rank 1 waits for rank 0 from 10 to 40, and all wait for rank 1 at 80.
PaperRun relay() {
  PaperRun run;
  run.track(0)
      .enter("setup")
      .call("read", 40)
      .send(1, 41, 100)
      .leave()
      .send(2, 42, 5)
      .collective("barrier", 82)
      .call("finish", 90);
  run.track(1)
      .call("read", 10)
      .receive({0}, 43)
      .call("solve", 80)
      .collective("barrier", 82)
      .call("finish", 90);
  run.track(2).call("solve", 50).receive({0}, 51).collective("barrier", 82).call("write", 100);
  return run;
}

TEST_CASE("the critical path goes back through the culprit of each wait") {
  pb::Request request;
  request.mutable_critical_path()->set_columns(10);
  Tables path = relay().ask(request);
  CHECK(lines_of(path["line"], {"process", "from_ns", "to_ns"}) == Lines{"0 0 40", "1 40 80", "2 80 100"});
  CHECK(lines_of(path["functions"], {"function", "path_ns", "mean_ns", "imbalance_ns"}) ==
        Lines{"read 40 16 24", "solve 37 29 8", "write 18 6 12", "MPI_Recv 3 11 0", "MPI_barrier 2 24 0"});
  CHECK(lines_of(path[""], {"length_ns", "hops", "line_exact"}) == Lines{"100 2 1"});

  request.mutable_critical_path()->set_columns(2);
  path = relay().ask(request);
  CHECK(lines_of(path["line"], {"process", "from_ns", "to_ns"}) == Lines{"0 0 50", "1 50 100"});
  CHECK(lines_of(path[""], {"line_exact"}) == Lines{"0"});
}

TEST_CASE("the matrix counts messages where they are sent") {
  const std::vector<std::string> columns = {"from_process", "to_process", "messages", "bytes", "wait_ns"};
  pb::Request request;
  pb::MatrixRequest& query = *request.mutable_matrix();
  Tables matrix = relay().ask(request);
  CHECK(lines_of(matrix["cells"], columns) == Lines{"0 1 1 100 30", "0 2 1 5 0"});
  CHECK(lines_of(matrix["sizes"], {"min_bytes", "max_bytes", "messages"}) ==
        Lines{"4 7 1", "8 15 0", "16 31 0", "32 63 0", "64 127 1"});

  SECTION("in a window") {
    query.mutable_window()->set_from_ns(41);
    CHECK(lines_of(relay().ask(request)["cells"], columns) == Lines{"0 2 1 5 0"});
  }
  SECTION("under a function") {
    query.mutable_under()->set_text("setup");
    CHECK(lines_of(relay().ask(request)["cells"], columns) == Lines{"0 1 1 100 30"});
  }
  SECTION("in bins") {
    query.set_bins(2);
    matrix = relay().ask(request);
    CHECK(lines_of(matrix["axis"], {"first_process", "last_process"}) == Lines{"0 1", "2 2"});
    CHECK(lines_of(matrix["cells"], columns) == Lines{"0 0 1 100 30", "0 2 1 5 0"});
  }
}

TEST_CASE("communication is exposed where no kernel runs beside it") {
  PaperRun run;
  run.track(0)
      .enter("ProfilerStep#7")
      .call("launch", 30)
      .rest(100)
      .leave()
      .enter("ProfilerStep#8")
      .call("launch", 200)
      .leave();
  run.track(0, TrackKind::gpu).rest(10).call("gemm", 60);
  run.track(0, TrackKind::gpu)
      .rest(40)
      .call("ncclKernel_AllReduce", 90)
      .rest(150)
      .call("ncclKernel_AllReduce", 160);
  pb::Request request;
  request.mutable_iterations();
  Tables tables = run.ask(request);
  CHECK(lines_of(tables[""], {"function", "count"}) == Lines{"ProfilerStep#N 2"});
  CHECK(lines_of(tables["iterations"], {"name", "median_ns", "busy_ns", "communication_ns", "exposed_ns"}) ==
        Lines{"ProfilerStep#7 100 60 50 30", "ProfilerStep#8 100 100 10 10"});
}

/// Four steps of 100 on two ranks. Rank r works for 50 + 10 * step + r.
PaperRun four_steps() {
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 2; ++rank) {
    PaperTrack& track = run.track(rank).enter("main");
    for (Time step = 0; step < 4; ++step)
      track.enter("advance")
          .call("flux", 110 * step + 50 + rank)
          .collective("barrier", 100 * step + 100)
          .leave();
    track.leave();
  }
  return run;
}

TEST_CASE("the outermost function that repeats marks iterations") {
  const std::vector<std::string> columns = {"iteration", "process", "busy_ns", "exposed_ns", "column", "row"};
  pb::Request request;
  pb::IterationsRequest& query = *request.mutable_iterations();
  SECTION("they keep their numbers in a window") {
    query.mutable_window()->set_from_ns(250);
    Tables tables = four_steps().ask(request);
    CHECK(lines_of(tables[""], {"function", "count"}) == Lines{"advance 1"});
    CHECK(lines_of(tables["cells"], columns) == Lines{"3 0 80 20 0 0", "3 1 81 19 0 1"});
  }
  SECTION("a bin shows its busiest") {
    query.set_columns(2);
    query.set_rows(1);
    CHECK(lines_of(four_steps().ask(request)["cells"], columns) == Lines{"1 1 61 39 0 0", "3 1 81 19 1 0"});
  }
  SECTION("a run without one has none") {
    CHECK(lines_of(relay().ask(request)[""], {"function", "count"}) == Lines{"null 0"});
  }
}

TEST_CASE("a histogram divides the range of lengths, and points to the longest call of each bin") {
  pb::Request request;
  request.mutable_histogram()->mutable_function()->set_text("flux");
  request.mutable_histogram()->set_bins(2);
  Tables tables = four_steps().ask(request);
  CHECK(lines_of(tables[""], {"calls", "total_ns", "min_ns", "max_ns"}) == Lines{"8 524 50 81"});
  CHECK(lines_of(tables["bins"], {"min_ns", "max_ns", "calls", "track", "begin_ns"}) ==
        Lines{"50 65 4 1 100", "66 81 4 1 300"});
}

}  // namespace
}  // namespace rankscope::testing
