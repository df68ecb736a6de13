#include <algorithm>
#include <catch2/catch.hpp>

#include "server/synth/synth.h"
#include "tests/serving/trace_dump.h"
#include "tests/support/scratch.h"

namespace rankscope::synth {
namespace {

using testing::Record;
using testing::TraceDump;

struct Imported {
  explicit Imported(const Options& options)
      : truth(synthesise(scratch.path(), options)),
        dump(testing::dump_trace({scratch.path() / truth.trace})) {}

  /// The begins of a function's calls, for each process.
  std::vector<std::vector<Time>> begins(std::string_view prefix) const {
    std::vector<std::vector<Time>> found(truth.options.ranks);
    for (const Record& slot : dump.slots) {
      if (!slot.at("function").text.starts_with(prefix)) continue;
      found.at(dump.tracks.at(slot.at("track").integer).at("process").integer)
          .push_back(slot.at("begin_ns").integer);
    }
    return found;
  }

  /// The waiting for a fault's process in the all-reduces of its window that it enters last.
  Time waiting_for(const FaultTruth& fault, std::string_view all_reduce, std::size_t skipped_every) const {
    const auto entries = begins(all_reduce);
    Time waiting = 0;
    for (std::size_t n = 0; n < entries[0].size(); ++n) {
      const Time own = entries[fault.process.value()][n];
      if (!fault.window.contains(own) || (skipped_every != 0 && n % skipped_every == 0)) continue;
      if (std::ranges::any_of(entries, [&](const auto& other) { return other[n] > own; })) continue;
      for (const auto& other : entries) waiting += own - other[n];
    }
    return waiting;
  }

  testing::ScratchFolder scratch;
  Truth truth;
  TraceDump dump;
};

}  // namespace

TEST_CASE("a reader finds the totals and the profile of the truth") {
  const Format format = GENERATE(Format::otf2, Format::chrome, Format::paje, Format::hpctoolkit);
  const std::uint32_t ranks = GENERATE(1, 6);
  CAPTURE(format, ranks);
  Options options{.format = format, .ranks = ranks, .steps = 10, .sample_period = 1'000'000};
  if (ranks > 1) options.faults = {{FaultKind::straggler}, {FaultKind::clock_skew, 0}};
  const Imported run(options);

  CHECK(run.dump.tracks.size() == run.truth.tracks);
  CHECK(run.dump.slot_count == run.truth.slots);
  CHECK(run.dump.span.end == run.truth.end);
  CHECK(run.dump.collectives.size() == run.truth.collectives);
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
  for (const Record& arrow : run.dump.arrows) {
    messages += arrow.at("kind").text == "message" ? 1 : 0;
    bytes += arrow.at("bytes").integer;
  }
  CHECK(messages == run.truth.messages);
  CHECK(bytes == run.truth.message_bytes);
  CHECK(run.dump.warnings.size() == run.dump.warnings.count("backward_message"));
  CHECK((run.dump.warning_count("backward_message") > 0) == (messages > 0));

  testing::Lines expected;
  for (const auto& [name, function] : run.truth.functions) {
    expected.push_back(name + ' ' + (run.truth.slots ? std::to_string(function.calls) : "null") + ' ' +
                       std::to_string(function.inclusive) + ' ' + std::to_string(function.exclusive));
  }
  auto profile = testing::lines_of(run.dump.profile, {"function", "calls", "inclusive_ns", "exclusive_ns"});
  std::erase_if(profile, [](const std::string& line) { return line.starts_with("ProfilerStep#"); });
  CHECK_THAT(profile, Catch::UnorderedEquals(expected));
}

TEST_CASE("the time lost to a slow rank is the waiting that the trace shows") {
  const Format format = GENERATE(Format::otf2, Format::chrome);
  const FaultKind kind = GENERATE(FaultKind::straggler, FaultKind::slow_step);
  CAPTURE(format, kind);
  const Imported run({.format = format, .ranks = 4, .steps = 12, .faults = {{kind}}});
  const FaultTruth& fault = run.truth.faults.at(0);
  // The solver's first all-reduce of each four follows no smoothing.
  const std::size_t skipped_every = format == Format::otf2 && kind == FaultKind::straggler ? 4 : 0;
  CHECK(fault.lost ==
        run.waiting_for(fault, format == Format::otf2 ? "MPI_Allreduce" : "ncclDevKernel", skipped_every));
  CHECK(fault.lost == Approx(3 * fault.added).epsilon(0.1));
}

TEST_CASE("the time lost to a late sender is the waiting that the trace shows") {
  const Imported run({.ranks = 4, .steps = 5, .faults = {{FaultKind::late_sender, 2}}});
  Time waiting = 0;
  const std::vector<std::vector<Time>> sends = run.begins("MPI_Send");
  for (const Time send : sends[2]) waiting += send;
  for (const auto& receives : run.begins("MPI_Recv")) {
    for (const Time receive : receives) waiting -= receive;
  }
  CHECK(run.truth.faults.at(0).lost == waiting);
  CHECK(waiting == Approx(3 * run.truth.faults[0].added).epsilon(0.01));
}

}  // namespace rankscope::synth
