#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "proto/rankscope.pb.h"
#include "server/model/sink.h"
#include "tests/serving/trace_dump.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {
namespace {

constexpr Time kRoundLength = 1'000'000;
constexpr Time kLeastLatency = 2000;

/// A run in which neighbours on a ring exchange messages, and each rank records by a clock of its own.
struct SkewedRun {
  struct Skew {
    Time offset = 0;
    double drift = 0;
  };
  std::vector<Skew> skews;
  bool has_messages = true;
  std::string collective;
  unsigned seed = 0;

  Time recorded(std::size_t rank, Time time) const {
    return time + skews[rank].offset + std::llround(skews[rank].drift * static_cast<double>(time));
  }

  void operator()(std::size_t /*part*/, TraceSink& sink) const {
    constexpr int kRounds = 60;
    std::mt19937 random(seed);
    const auto up_to = [&](Time most) { return static_cast<Time>(random() % most); };
    std::vector<TrackRef> tracks;
    for (std::uint32_t rank = 0; rank < skews.size(); ++rank) {
      tracks.push_back(sink.add_track({sink.add_process({rank})}, Arrival::any_order));
      sink.slot(tracks[rank], {recorded(rank, 0), recorded(rank, kRounds * kRoundLength)},
                sink.function("main"));
    }
    const auto end_at = [&](std::size_t rank, Time time) {
      return KnownEnd{{recorded(rank, time), tracks[rank]}, {recorded(rank, time), recorded(rank, time)}};
    };
    for (int round = 0; round < kRounds; ++round) {
      const Time meeting = round * kRoundLength + kRoundLength * 9 / 10;
      for (std::size_t rank = 0; rank < skews.size(); ++rank) {
        for (const std::size_t peer : {rank + 1, rank + skews.size() - 1}) {
          const Time sent = round * kRoundLength + up_to(kRoundLength / 2);
          const KnownEnd to = end_at(peer % skews.size(), sent + kLeastLatency + up_to(20'000));
          if (has_messages) sink.arrow(end_at(rank, sent), to, to.end.time, {});
        }
        if (collective.empty()) continue;
        const Time entry = meeting - (rank == round % skews.size() ? 0 : up_to(200'000));
        sink.collective({tracks[rank],
                         {recorded(rank, entry), recorded(rank, meeting + kLeastLatency + up_to(3000))},
                         0,
                         sink.text("world"),
                         collective_kind_in(collective)});
      }
    }
  }
};

ServerSetup serving(const SkewedRun& run, bool aligned = false, int ranks = 1) {
  return {.ranks = ranks,
          .threads = static_cast<unsigned>(ranks),
          .options = {.align_clocks = aligned},
          .script = run};
}

std::map<std::string, Records> clocks_of(const ServerSetup& setup) {
  const ScratchFolder folder;
  pb::Request request;
  request.mutable_clocks();
  return LocalServer({folder.write("run", "")}, setup).tables(request);
}

SkewedRun random_skews(unsigned seed) {
  std::mt19937 random(seed);
  SkewedRun run{.has_messages = seed % 3 != 0, .collective = seed % 3 == 1 ? "" : "allreduce", .seed = seed};
  const std::size_t ranks_per_host = 1 + random() % 3;
  for (std::size_t rank = 0, ranks = 2 + random() % 14; rank < ranks; ++rank) {
    const SkewedRun::Skew own{static_cast<Time>(random() % 200'000'000),
                              (static_cast<int>(random() % 2000) - 1000) / 1e6};
    run.skews.push_back(rank % ranks_per_host == 0 || ranks < 4 ? own : run.skews.back());
  }
  return run;
}

TEST_CASE("clocks that all have their own offset and drift come to agree") {
  const unsigned seed = GENERATE(range(0U, 18U));
  CAPTURE(seed);
  const SkewedRun run = random_skews(seed);
  auto answer = clocks_of(serving(run));
  Record& summary = answer[""].at(0);
  CHECK(summary["backward_messages_after"].integer == 0);
  CHECK(summary["broken_collectives_after"].integer == 0);

  for (const Time instant : {Time{0}, 60 * kRoundLength}) {
    CAPTURE(instant);
    std::vector<double> readings;
    for (std::size_t rank = 0; rank < run.skews.size(); ++rank) {
      Record& found = answer["processes"].at(rank);
      const Time since = run.recorded(rank, instant) - summary["at_ns"].integer - found["offset_ns"].integer;
      readings.push_back(static_cast<double>(since) / (1 + found["drift_ppm"].real / 1e6));
    }
    CHECK(std::ranges::max(readings) - std::ranges::min(readings) < 25'000);
  }
}

TEST_CASE("only the clock that is off is corrected") {
  SkewedRun run{.skews = std::vector<SkewedRun::Skew>(7), .collective = GENERATE("", "barrier")};
  const std::size_t odd = GENERATE(0, 4);
  run.skews[odd] = {3'000'000, 500e-6};
  auto answer = clocks_of(serving(run));
  CHECK(answer[""].at(0)["shifted_processes"].integer == 1);
  CHECK(answer["processes"].at(odd)["offset_ns"].integer == Approx(3'000'000).margin(4000));
  CHECK(answer["processes"].at(odd)["drift_ppm"].real == Approx(500).margin(100));
}

TEST_CASE("a broadcast says nothing about clocks") {
  const SkewedRun run{.skews = {{}, {5'000'000}, {}}, .has_messages = false, .collective = "bcast"};
  CHECK(lines_of(clocks_of(serving(run))[""], {"shifted_processes", "broken_collectives"}) == Lines{"0 0"});
}

TEST_CASE("the aligned trace has no backward message, and is the same for any number of ranks") {
  const SkewedRun run = random_skews(GENERATE(1U, 2U));
  const ScratchFolder folder;
  const std::vector<std::string> paths{folder.write("run", "")};
  const TraceDump recorded = dump_trace(paths, serving(run));
  const TraceDump aligned = dump_trace(paths, serving(run, true));
  CHECK(recorded.warning_count("backward_message") > 0);
  CHECK(aligned.warning_count("backward_message") == 0);
  CHECK(aligned.arrows.size() == recorded.arrows.size());
  CHECK(aligned.collective_members.size() == recorded.collective_members.size());
  const Lines columns{"from_track", "to_track", "send_ns", "receive_ns"};
  CHECK(lines_of(dump_trace(paths, serving(run, true, 3)).arrows, columns) ==
        lines_of(aligned.arrows, columns));
}

}  // namespace
}  // namespace rankscope::testing
