#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "proto/rankscope.pb.h"
#include "server/model/sink.h"
#include "tests/serving/trace_dump.h"

namespace rankscope::testing {
namespace {

struct PlannedCollective {
  CollectiveKind kind;
  std::uint64_t sent;
  std::uint64_t received;
  std::vector<Interval> stays;       ///< By rank.
  std::optional<Time> awaited_from;  ///< If it does not block: when all enter MPI_Wait.
};

/// The clock of rank 1 is ahead by `skew`.
Records summary_of(const std::vector<PlannedCollective>& run, int server_ranks = 1, Time skew = 0) {
  const auto write = [&](std::size_t rank, TraceSink& sink) {
    const TrackRef track = sink.add_track({.process = sink.add_process({.rank = rank})}, Arrival::in_order);
    const Time ahead = rank == 1 ? skew : 0;
    for (const auto& [kind, sent, received, stays, awaited_from] : run) {
      const Interval time{stays[rank].begin + ahead, stays[rank].end + ahead};
      sink.enter(track, awaited_from.value_or(time.begin),
                 sink.function(awaited_from ? "MPI_Wait" : fmt::format("MPI_{}", name_of(kind))));
      sink.collective(
          {.track = track, .time = time, .kind = kind, .bytes_sent = sent, .bytes_received = received});
      sink.leave(track, time.end);
    }
  };
  pb::Request request;
  request.mutable_collective_summary();
  return LocalServer({"run"}, {.ranks = server_ranks, .script = write, .parts = run.front().stays.size()})
      .table(request);
}

TEST_CASE("a summary of collectives agrees with plain sums") {
  const unsigned seed = GENERATE(range(0U, 8U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const std::uint32_t ranks = 2 + random() % 4;
  struct Sums {
    std::int64_t count = 0, wait = 0, transfer = 0;
    double bytes = 0;
    std::vector<int> times_last;
  };
  std::map<std::string, Sums> expected;
  std::vector<PlannedCollective> run;
  for (Time now = 0; run.size() < 60; now += 10'000) {
    const bool gathers = random() % 2 == 0;
    const std::uint64_t block = 100 + random() % 500;
    const std::uint64_t size = gathers ? block * ranks : block;
    std::uint64_t least = 1;
    while (2 * least <= size) least *= 2;
    Sums& sums = expected[fmt::format("{} {} {}", gathers ? "allgather" : "allreduce", least, 2 * least - 1)];
    sums.times_last.resize(ranks);
    const std::uint32_t last = random() % ranks;
    ++sums.times_last[last];
    ++sums.count;
    sums.bytes += static_cast<double>(size);
    run.push_back({gathers ? CollectiveKind::allgather : CollectiveKind::allreduce, block, size});
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
      const Time wait = rank == last ? 0 : 1 + random() % 3000;
      const Time transfer = 1 + random() % 3000;
      run.back().stays.push_back({now - wait, now + transfer});
      sums.wait += wait;
      sums.transfer += transfer;
    }
  }
  const Records rows = summary_of(run, seed % 2 == 0 ? 1 : 3);
  CHECK(rows.size() == expected.size());
  for (const Record& row : rows) {
    const Sums& sums = expected.at(lines_of({row}, {"operation", "min_bytes", "max_bytes"})[0]);
    const auto last = std::ranges::max_element(sums.times_last);
    CHECK(lines_of({row}, {"members", "count", "wait_ns", "transfer_ns", "last_process"})[0] ==
          fmt::format("{} {} {} {} {}", ranks, sums.count, sums.wait, sums.transfer,
                      last - sums.times_last.begin()));
    CHECK(row.at("last_share").real == Approx(*last / static_cast<double>(sums.count)));
    const double rate = sums.bytes / (static_cast<double>(sums.transfer) / ranks) * 1e9;
    CHECK(row.at("algorithm_bytes_per_s").real == Approx(rate));
    CHECK(row.at("bus_bytes_per_s").real ==
          Approx(rate * (row.at("operation").text == "allreduce" ? 2 : 1) * (ranks - 1) / ranks));
  }
}

TEST_CASE("a summary of collectives corrects the clocks") {
  std::vector<PlannedCollective> run;
  for (Time now = 0; run.size() < 20; now += 1'000'000) {
    run.push_back({CollectiveKind::allreduce, 8, 8, {{now + 400'000, now + 401'000}, {now, now + 401'000}}});
    if (run.size() % 4 == 0) std::ranges::reverse(run.back().stays);
  }
  const Record row = summary_of(run, 1, 50'000'000).at(0);
  CHECK(lines_of({row}, {"last_process", "last_share"}) == Lines{"0 0.75"});
  CHECK(row.at("wait_ns").integer == Approx(20 * 400'000).epsilon(0.01));
}

TEST_CASE("a non-blocking member waits only in the call that completes it") {
  const Records rows = summary_of({{CollectiveKind::allreduce, 8, 8, {{0, 100}, {60, 100}}, 70}});
  CHECK(lines_of(rows, {"wait_ns", "transfer_ns", "algorithm_bytes_per_s", "last_process"}) ==
        Lines{"0 60 null 1"});
}

TEST_CASE("what a summary of collectives cannot know is null") {
  const Lines columns = {"min_bytes", "total_ns", "wait_ns", "bus_bytes_per_s", "last_process"};
  CHECK(lines_of(summary_of({{CollectiveKind::allreduce, 0, 0, {{0, 9}, {0, 9}}}}), columns) ==
        Lines{"null 18 0 null null"});
  CHECK(lines_of(summary_of({{CollectiveKind::allreduce, 8, 8, {{0, 9}}}}), columns) ==
        Lines{"8 9 null null null"});
}

}  // namespace
}  // namespace rankscope::testing
