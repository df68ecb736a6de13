// Iterations of runs whose tracer records only MPI.
#include <catch2/catch.hpp>
#include <random>

#include "proto/rankscope.pb.h"
#include "server/model/sink.h"
#include "tests/serving/trace_dump.h"

namespace rankscope::testing {
namespace {

/// Rank 0 computes between its calls. Rank 1 has no work, and waits in the same calls for as long.
class MpiOnlyRun {
 public:
  explicit MpiOnlyRun(unsigned seed) : random(seed) { call("MPI_Init"); }

  /// For about this long.
  void compute(Time usual) { now += usual * (80 + static_cast<Time>(random() % 41)) / 100; }
  void call(const std::string& name) {
    compute(20);
    calls_.push_back({name, {now, now + 30}});
    now += 30;
  }
  void exchange() {
    for (const char* name : {"MPI_Irecv", "MPI_Send", "MPI_Wait"}) call(name);
  }

  std::map<std::string, Records> iterations(const pb::IterationsRequest& query = {}) const {
    const auto write = [&](std::size_t rank, TraceSink& sink) {
      const TrackRef track = sink.add_track({.process = sink.add_process({.rank = rank})}, Arrival::in_order);
      for (Time end = 0; const auto& [name, time] : calls_) {
        sink.enter(track, rank == 0 ? time.begin : end, sink.function(name));
        sink.leave(track, end = time.end);
      }
    };
    pb::Request request;
    *request.mutable_iterations() = query;
    return LocalServer({"run"}, {.ranks = 2, .script = write, .parts = 2}).tables(request);
  }

  std::mt19937 random;
  Time now = 0;

 private:
  std::vector<std::pair<std::string, Interval>> calls_;
};

Lines beginnings_of(const std::map<std::string, Records>& tables) {
  return lines_of(tables.at("iterations"), {"from_ns"});
}

TEST_CASE("steps are found among equal calls, though some differ and noise makes pauses") {
  const unsigned seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  MpiOnlyRun run(seed);
  const unsigned exchanges = 1 + run.random() % 6;
  const unsigned every = 6 + run.random() % 10;
  const bool has_two_parts = seed % 3 == 0;
  for (int setting = 0; setting < 20; ++setting) run.call("MPI_Bcast");
  run.compute(100'000);
  run.call("MPI_Barrier");
  Lines expected;
  for (unsigned step = 1; step <= 6 * every + 2; ++step) {
    expected.push_back(std::to_string(run.now));
    run.compute(step % every == 0 ? 30'000 : 10'000);
    for (unsigned exchange = 0; exchange < exchanges; ++exchange) {
      if (step == every + 2 && exchange == 1) run.compute(20'000);
      run.exchange();
      for (unsigned poll = run.random() % 3; poll > 0 && exchange + 1 < exchanges; --poll)
        run.call("MPI_Test");
      if (step % every == 0) run.call("MPI_Sendrecv");
    }
    if (!has_two_parts) continue;
    run.compute(15'000);
    run.call("MPI_Allreduce");
  }
  run.call("MPI_Finalize");

  const auto tables = run.iterations();
  CHECK(beginnings_of(tables) == expected);
  CHECK(tables.at("").at(0).at("period_calls").integer == 3 * exchanges + (has_two_parts ? 1 : 0));
  CHECK(lines_of(tables.at(""), {"between", "period_process", "processes"}) == Lines{"1 0 2"});
  for (const Record& cell : tables.at("cells"))
    CHECK((cell.at("process").integer == 0 ? cell.at("busy_ns").integer >= 8000
                                           : cell.at("busy_ns").integer == 0));
}

TEST_CASE("a few equal stages and a reduction are one step") {
  const int stages = GENERATE(2, 3, 4);
  MpiOnlyRun run(stages);
  Lines expected;
  for (int step = 0; step < 12; ++step) {
    expected.push_back(std::to_string(run.now));
    for (int stage = 0; stage < stages; ++stage) {
      run.compute(10'000);
      run.exchange();
    }
    run.call("MPI_Allreduce");
  }
  CHECK(beginnings_of(run.iterations()) == expected);
}

TEST_CASE("steps are found though their calls change in the course of the run") {
  MpiOnlyRun run(1);
  Lines expected;
  for (int step = 0; step < 200; ++step) {
    expected.push_back(std::to_string(run.now));
    run.compute(10'000);
    for (int exchange = step < 70 || step >= 130 ? 3 : 4; exchange > 0; --exchange) run.exchange();
  }
  CHECK(beginnings_of(run.iterations()) == expected);
}

TEST_CASE("without a clear period there are no iterations") {
  MpiOnlyRun run(GENERATE(range(0U, 3U)));
  SECTION("calls at random") {
    for (int call = 0; call < 300; ++call) {
      run.compute(1000);
      run.call(std::array{"MPI_Send", "MPI_Recv", "MPI_Bcast", "MPI_Reduce"}.at(run.random() % 4));
    }
  }
  SECTION("phases that each have a loop") {
    for (const char* name : {"MPI_Alltoall", "MPI_Bcast", "MPI_Allreduce", "MPI_Sendrecv"}) {
      for (int step = 0; step < 40; ++step) {
        run.compute(1000);
        run.call(name);
      }
    }
  }
  SECTION("a loop that mostly polls, beside one long computation") {
    for (int step = 0; step < 20; ++step) {
      for (int poll = 0; poll < 50; ++poll) run.call("MPI_Testany");
      run.call("MPI_Isend");
    }
    run.compute(5000);
    run.call("MPI_Finalize");
  }
  CHECK(lines_of(run.iterations().at(""), {"function", "count"}) == Lines{"null 0"});
}

TEST_CASE("iterations lie between every n-th call of a function that is named") {
  const unsigned every = GENERATE(1U, 2U, 5U);
  MpiOnlyRun run(every);
  std::vector<Time> ends;
  for (int call = 0; call < 200; ++call) {
    run.compute(static_cast<Time>(run.random() % 1000));
    if (run.random() % 2 == 0) run.exchange();
    run.call("MPI_Allreduce");
    ends.push_back(run.now);
  }
  pb::IterationsRequest query;
  query.mutable_function()->set_text("allreduce");
  query.set_between_calls(every);
  query.mutable_window()->set_from_ns(ends[77]);
  Lines expected;
  for (std::size_t first = 0; first + every < ends.size(); first += every) {
    if (first >= 77)
      expected.push_back(std::to_string(first / every) + " " + std::to_string(ends[first]) + " " +
                         std::to_string(ends[first + every]));
  }
  CHECK(lines_of(run.iterations(query).at("iterations"), {"iteration", "from_ns", "to_ns"}) == expected);
}

}  // namespace
}  // namespace rankscope::testing
