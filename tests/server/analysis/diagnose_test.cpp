// Each definition of docs/diagnose.md that `diagnose` uses, on a run worked out on paper.
#include <catch2/catch.hpp>

#include "tests/server/analysis/paper_run.h"

namespace rankscope::testing {
namespace {

Tables diagnosis_of(
    const PaperRun& run, const std::function<void(pb::DiagnoseRequest&)>& refine = [](auto&) {}) {
  pb::Request request;
  refine(*request.mutable_diagnose());
  return run.ask(request);
}

/// On paper a transfer takes long, so only the findings with a culprit are looked at.
Lines findings_in(const Tables& diagnosis) {
  Records blamed = diagnosis.at("findings");
  std::erase_if(blamed, [](const Record& finding) { return finding.at("kind").text == "communication"; });
  return lines_of(blamed, {"kind", "process", "function", "lost_ns"});
}

/// Ranks 0 to 3 enter at 100, 102, 160 and 98.
PaperRun one_slow_rank() {
  PaperRun run;
  std::uint32_t rank = 0;
  for (const Time arrival : {100, 102, 160, 98})
    run.track(rank++)
        .enter("main")
        .call("mesh", 20)
        .call("smooth", arrival)
        .collective("allreduce", 200)
        .leave();
  return run;
}

TEST_CASE("a straggler is charged with all waits at the collective") {
  const Tables diagnosis = diagnosis_of(one_slow_rank());
  CHECK(findings_in(diagnosis) == Lines{"straggler 2 smooth 180"});
  CHECK(diagnosis.at("findings")[0].at("text").text ==
        "Rank 2 spends 75 % longer in `smooth` than the median rank; others wait 180 ns in "
        "`MPI_allreduce`.");
  CHECK(lines_of(diagnosis.at("findings"), {"from_ns", "to_ns", "track", "example_track"}).at(0) ==
        "0 160 2 3");
  CHECK(lines_of(diagnosis.at("findings"), {"kind", "process", "function", "lost_ns"}).at(1) ==
        "communication null MPI_allreduce 160");
  CHECK(lines_of(diagnosis.at("account"), {"part", "ns"}) ==
        Lines{"useful 460", "waiting 180", "transfer 160", "threads 0", "gpu_idle 0", "copy 0", "io 0",
              "startup 0", "unknown 0"});
}

TEST_CASE("the POP figures are mean over most, most over runtime, and their product") {
  const Record figures = diagnosis_of(one_slow_rank()).at("")[0];
  CHECK(figures.at("load_balance").real == Approx(115.0 / 160));
  CHECK(figures.at("communication_efficiency").real == Approx(160.0 / 200));
  CHECK(figures.at("parallel_efficiency").real == Approx(115.0 / 200));
}

TEST_CASE("a window clips waits, and a selection chooses who waits") {
  CHECK(findings_in(diagnosis_of(one_slow_rank(), [](auto& query) {
          query.mutable_window()->set_from_ns(140);
        })) == Lines{"wait_at_collective 2 smooth 60"});
  CHECK(findings_in(diagnosis_of(one_slow_rank(), [](auto& query) {
          query.mutable_selection()->add_processes()->set_last(0);
        })) == Lines{"straggler 2 smooth 60"});
}

TEST_CASE("a balanced run has no finding") {
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 4; ++rank)
    run.track(rank).call("smooth", 1000 + 10 * rank).collective("allreduce", 1100);
  CHECK(findings_in(diagnosis_of(run)).empty());
}

TEST_CASE("a late sender is charged from the begin of the receive to the begin of the send") {
  PaperRun run;
  run.track(0).call("solve", 20).call("pack", 70).send(1, 72);
  run.track(1).call("solve", 20).receive({0}, 75);
  CHECK(findings_in(diagnosis_of(run)) == Lines{"late_sender 0 pack 50"});
}

TEST_CASE("a late receiver is charged only while the send blocks") {
  const auto run_with = [](Time send_end) {
    PaperRun run;
    run.track(0).call("solve", 20).send(1, send_end).call("refine", 80);
    run.track(1)
        .call("solve", 20)
        .call("plot", 70)
        .receive({0}, std::max<Time>(send_end, 70))
        .call("refine", 80);
    return run;
  };
  CHECK(findings_in(diagnosis_of(run_with(78))) == Lines{"late_receiver 1 plot 50"});
  CHECK(findings_in(diagnosis_of(run_with(21))).empty());
}

TEST_CASE("a call that completes several receives is charged once") {
  PaperRun run;
  run.track(0).receive({1, 2}, 100, "MPI_Waitall");
  run.track(1).call("first", 60).send(0, 61);
  run.track(2).call("second", 90).send(0, 91);
  CHECK(findings_in(diagnosis_of(run)) == Lines{"late_sender 1 first 60", "late_sender 2 second 30"});
}

TEST_CASE("a wait that is passed along a chain is charged to its origin") {
  PaperRun run;
  run.track(0).call("load", 50).send(1, 51).rest(60);
  run.track(1).receive({0}, 50).send(2, 51).rest(60);
  run.track(2).receive({1}, 52);

  CHECK(findings_in(diagnosis_of(run)) == Lines{"late_sender 0 load 100"});
}

TEST_CASE("in a broadcast all wait for the root, and in a reduction the root waits for the last") {
  PaperRun broadcast;
  broadcast.track(0).call("parse", 50).collective("bcast", 55);
  broadcast.track(1).collective("bcast", 55);
  broadcast.track(2).collective("bcast", 55);
  CHECK(findings_in(diagnosis_of(broadcast)) == Lines{"wait_at_collective 0 parse 100"});

  PaperRun reduction;
  reduction.track(0).collective("reduce", 55);
  reduction.track(1).collective("reduce", 1).call("other", 55);
  reduction.track(2).call("sum", 50).collective("reduce", 55);
  CHECK(findings_in(diagnosis_of(reduction)) == Lines{"wait_at_collective 2 sum 50"});
}

TEST_CASE("a non-blocking collective is waited for from the call that completes it") {
  PaperRun run;
  run.track(0).call("smooth", 10).call("overlap", 20).await_allreduce(10, 160);
  run.track(1).call("smooth", 10).call("overlap", 30).await_allreduce(10, 160);
  run.track(2).call("smooth", 100).call("overlap", 110).await_allreduce(100, 160);
  run.track(3).call("smooth", 10).call("overlap", 120).await_allreduce(10, 160);
  const Records findings = diagnosis_of(run).at("findings");
  CHECK_THAT(lines_of(findings, {"process", "function", "waits_in", "lost_ns"}),
             Catch::VectorContains(std::string("2 smooth MPI_Wait 150")));
}

TEST_CASE("the gaps of a trace that records only MPI are work") {
  PaperRun run;
  run.track(0).call("MPI_Init", 1).rest(80).send(1, 81);
  run.track(1).call("MPI_Init", 1).rest(10).receive({0}, 82);
  CHECK(findings_in(diagnosis_of(run)) == Lines{"straggler 0 null 70"});
}

TEST_CASE("from times alone, the function is named that is slow as a whole") {
  const auto run_with = [](Time gather, Time scale) {
    PaperRun run;
    for (std::uint32_t rank = 0; rank < 4; ++rank) {
      const Time gathered = 100 + (rank == 1 ? gather : 60);
      run.track(rank)
          .enter("main")
          .call("flux", 100)
          .enter("smooth")
          .call("gather", gathered)
          .call("scale", gathered + (rank == 1 ? scale : 40))
          .leave()
          .call("MPI_Barrier", 300)
          .leave();
    }
    return run;
  };
  CHECK(findings_in(diagnosis_of(run_with(90, 60))) == Lines{"straggler 1 smooth 150"});
  CHECK(findings_in(diagnosis_of(run_with(60, 90))) == Lines{"straggler 1 scale 150"});
}

TEST_CASE("a helper of several slow functions is not blamed for them") {
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 4; ++rank) {
    PaperTrack& track = run.track(rank);
    const Time unit = rank == 1 ? 15 : 10;
    track.enter("flux").call("copy", 6 * unit).rest(10 * unit).leave();
    track.enter("smooth").call("copy", 15 * unit).rest(19 * unit).leave();
    track.call("even", track.now() + 200).call("MPI_Barrier", 490);
  }
  CHECK(findings_in(diagnosis_of(run)) == Lines{"straggler 1 flux 150", "straggler 1 smooth 135"});
}

TEST_CASE("work that is uneven in many small functions is one imbalance") {
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 8; ++rank) {
    PaperTrack& track = run.track(rank);
    for (int kernel = 0; kernel < 10; ++kernel)
      track.call("kernel" + std::to_string(kernel), track.now() + 10 + rank);
    track.call("MPI_Barrier", 175);
  }
  CHECK(findings_in(diagnosis_of(run)) == Lines{"load_imbalance 7 null 280"});
}

TEST_CASE("a wide spread is a load imbalance") {
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 8; ++rank)
    run.track(rank).call("particles", 100 + 20 * rank).call("MPI_Barrier", 250);
  CHECK(findings_in(diagnosis_of(run)) == Lines{"load_imbalance 7 particles 560"});
}

TEST_CASE("ranks with different jobs of one length lose nothing") {
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 4; ++rank)
    run.track(rank).call(rank == 0 ? "ocean" : "air", 100).call("MPI_Barrier", 105);
  CHECK(findings_in(diagnosis_of(run)).empty());
}

TEST_CASE("a rank that is slower in all that it does has one finding") {
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 4; ++rank) {
    const Time unit = rank == 1 ? 15 : 10;
    run.track(rank).call("flux", 10 * unit).call("smooth", 19 * unit).collective("barrier", 290);
  }
  CHECK(findings_in(diagnosis_of(run)) == Lines{"straggler 1 flux 285"});
}

TEST_CASE("a task that a thread runs inside a barrier is work") {
  PaperRun run;
  for (int thread = 0; thread < 2; ++thread)
    run.track(0)
        .enter("!$omp parallel")
        .enter("!$omp implicit barrier")
        .call("!$omp task", 99)
        .rest(100)
        .leave()
        .leave();
  CHECK(lines_of(diagnosis_of(run).at("account"), {"part", "ns"}).at(0) == "useful 99");
}

TEST_CASE("a rank that is slow in one iteration is found with that iteration") {
  constexpr Time kMs = 1'000'000;
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    PaperTrack& track = run.track(rank);
    for (int step = 0; step < 500; ++step) {
      const Time begin = track.now();
      const Time stall = step == 123 ? 300 * kMs : 0;
      track.enter("step")
          .call("flux", begin + 100 * kMs + (rank == 1 ? stall : 0))
          .collective("allreduce", begin + 104 * kMs + stall)
          .leave();
    }
  }
  const Tables diagnosis = diagnosis_of(run);
  CHECK(findings_in(diagnosis) == Lines{"slow_iteration 1 flux 600000000"});
  CHECK(lines_of(diagnosis.at("findings"), {"iteration", "from_ns", "to_ns"}) ==
        Lines{"iteration 123 of `step` 12792000000 13192000000"});
}

TEST_CASE("only what happens under a function is diagnosed") {
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    run.track(rank)
        .enter("setup")
        .call("mesh", rank == 0 ? 90 : 10)
        .collective("barrier", 100)
        .leave()
        .enter("solve")
        .call("smooth", rank == 2 ? 190 : 150)
        .collective("allreduce", 200)
        .leave();
  }
  CHECK(findings_in(diagnosis_of(run)) == Lines{"straggler 0 mesh 160", "straggler 2 smooth 80"});
  CHECK(findings_in(diagnosis_of(run, [](auto& query) { query.mutable_under()->set_text("solve"); })) ==
        Lines{"straggler 2 smooth 80"});
  CHECK_THROWS_WITH(diagnosis_of(run, [](auto& query) { query.mutable_under()->set_text("absent"); }),
                    Catch::Contains("no function matches"));
}

TEST_CASE("a rank that is always last is found under a clock that hides it") {
  constexpr Time kStep = 45'000;
  constexpr std::array<Time, 4> kOffsets = {0, 55'000, 55'000, 47'000};
  PaperRun run;
  for (std::uint32_t rank = 0; rank < 4; ++rank) {
    PaperTrack& track = run.track(rank).rest(kOffsets.at(rank));
    for (Time step = 1; step <= 20; ++step) {
      // On a crowded host those that have waited wake up late, by varying times.
      const Time end =
          kOffsets.at(rank) + step * kStep + (rank == 0 ? 50 : 50 + (step * 7 + rank) % 4 * 1000);
      track.call("escape", rank == 0 ? step * kStep : track.now() + 100).collective("allreduce", end);
    }
  }
  const Records findings = diagnosis_of(run).at("findings");
  REQUIRE(lines_of(findings, {"kind", "process", "function"}) == Lines{"straggler 0 escape"});
  CHECK(findings[0].at("lost_ns").integer == Approx(3 * 20 * kStep).epsilon(0.1));
}

TEST_CASE("a message that runs backwards corrects a clock, and is no wait") {
  PaperRun run;
  run.track(0).rest(500).call("solve", 520).send(1, 521);
  run.track(1).call("solve", 20).receive({0}, 22);
  const Tables diagnosis = diagnosis_of(run);
  CHECK(findings_in(diagnosis).empty());
  CHECK(lines_of(diagnosis.at(""), {"backward_messages", "waits_trusted"}) == Lines{"1 1"});
  CHECK_THAT(diagnosis.at("notes").at(0).at("text").text, Catch::Contains("--align-clocks"));
}

}  // namespace
}  // namespace rankscope::testing
