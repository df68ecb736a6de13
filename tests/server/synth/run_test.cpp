#include <catch2/catch.hpp>
#include <map>

#include "server/synth/schedule.h"
#include "server/synth/solver.h"
#include "server/synth/synth.h"
#include "server/synth/training.h"
#include "tests/support/scratch.h"

namespace rankscope::synth {
namespace {

/// The noisiest run that the command line allows, with every fault that keeps the clocks true.
Options rough_run(std::uint32_t ranks, Format format) {
  Options options{.format = format, .ranks = ranks, .steps = 11, .seed = ranks, .noise = 0.2};
  if (ranks > 1) options.faults = {{FaultKind::straggler}, {FaultKind::slow_step}};
  if (ranks > 1 && format != Format::chrome) options.faults.push_back({FaultKind::late_sender});
  settle(options);
  return options;
}

/// Counts what no real run could do.
struct Causality {
  using Route = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;

  void add(std::uint32_t rank, const Event& event) {
    violations += event.time < std::exchange(clocks[rank], event.time);
    if (event.kind == Event::Kind::send) sends[{rank, event.peer, event.tag}] = event;
    if (event.kind == Event::Kind::receive) receives[{event.peer, rank, event.tag}] = event;
    if (event.function == Function::mpi_bcast) return;
    if (event.kind == Event::Kind::begin_collective) last_entry = std::max(last_entry, event.time);
    if (event.kind == Event::Kind::end_collective) first_exit = std::min(first_exit, event.time);
  }

  void end_segment() {
    violations += sends.size() != receives.size() || first_exit <= last_entry;
    for (const auto& [route, send] : sends) {
      violations += receives[route].time <= send.time || receives[route].amount != send.amount;
    }
    sends.clear();
    receives.clear();
    first_exit = kTimeLimit;
  }

  std::map<std::uint32_t, Time> clocks;
  std::map<Route, Event> sends;
  std::map<Route, Event> receives;
  Time last_entry = 0;
  Time first_exit = kTimeLimit;
  int violations = 0;
};

}  // namespace

TEST_CASE("in the solver, time never falls and no effect precedes its cause") {
  const std::uint32_t ranks = GENERATE(1, 2, 4, 7, 12);
  CAPTURE(ranks);
  const testing::ScratchFolder scratch;
  const Options options = rough_run(ranks, Format::otf2);
  Solver solver(options);
  Causality causality;
  Schedule(solver, options, scratch.path()).for_each_segment([&](const Segment& segment) {
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
      for (const Event& event : solver.events(rank, segment)) causality.add(rank, event);
    }
    causality.end_segment();
  });
  CHECK(causality.clocks.size() == ranks);
  CHECK(causality.violations == 0);
}

TEST_CASE("in training, a step holds all of its work and ends before the next") {
  const testing::ScratchFolder scratch;
  Options options = rough_run(3, Format::chrome);
  options.steps = 300;
  Training training(options);
  Interval step;
  int violations = 0;
  Schedule(training, options, scratch.path()).for_each_segment([&](const Segment& segment) {
    const auto operations = training.operations(0, segment);
    violations += operations.front().time.begin < step.end;
    step = operations.front().time;
    for (const Operation& operation : operations) {
      violations +=
          operation.time.length() <= 0 || operation.time.begin < step.begin || operation.time.end > step.end;
    }
  });
  CHECK(step.end > 0);
  CHECK(violations == 0);
}

TEST_CASE("the seed alone decides the run") {
  const testing::ScratchFolder scratch;
  const auto events_with = [&](const char* folder, std::uint64_t seed) {
    synthesise(scratch.path() / folder, {.ranks = 2, .steps = 2, .seed = seed});
    return testing::contents_of(scratch.path() / folder / "traces/1.evt");
  };
  const std::string first = events_with("first", 5);
  CHECK((first == events_with("again", 5)));
  CHECK((first != events_with("other", 6)));
}

TEST_CASE("a number of events is met to within a step or two") {
  const Format format = GENERATE(Format::otf2, Format::chrome, Format::paje, Format::hpctoolkit);
  const testing::ScratchFolder scratch;
  const Truth truth = synthesise(scratch.path(), {.format = format, .ranks = 4, .events = 100'000});
  CHECK(truth.events == Approx(100'000).epsilon(0.05));
}

TEST_CASE("impossible wishes are refused before anything is written") {
  const testing::ScratchFolder scratch;
  const auto folder = scratch.path() / "new";
  using Catch::Contains;
  CHECK_THROWS_WITH(parse_fault("stragler"), Contains("is no fault"));
  CHECK_THROWS_WITH(parse_fault("straggler:x"), Contains("is no fault"));
  CHECK_THROWS_WITH(synthesise(folder, {.faults = {parse_fault("straggler:16")}}), Contains("no rank 16"));
  CHECK_THROWS_WITH(synthesise(folder, {.ranks = 1, .faults = {{}}}), Contains("2 ranks"));
  CHECK_THROWS_WITH(synthesise(folder, {.faults = {{}, {}}}), Contains("twice"));
  CHECK_THROWS_WITH(synthesise(folder, {.slow_step = 20}), Contains("no step 20"));
  CHECK_THROWS_WITH(synthesise(folder, {.format = Format::chrome, .faults = {parse_fault("late-sender")}}),
                    Contains("no late sender"));
  CHECK_THROWS_WITH(synthesise(folder, {.faults = {parse_fault("slow-gpu")}}), Contains("needs a GPU"));
  CHECK_THROWS_WITH(synthesise(folder, {.format = Format::chrome, .faults = {parse_fault("host-sync:1")}}),
                    Contains("on all ranks"));
  CHECK(std::filesystem::is_empty(scratch.path()));

  const auto kept = scratch.write("new/notes", "mine");
  CHECK_THROWS_WITH(synthesise(folder, {}), Contains("already exists"));
  CHECK(testing::contents_of(kept) == "mine");
}

}  // namespace rankscope::synth
