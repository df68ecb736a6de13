#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "common/error.h"
#include "server/formats/registry.h"
#include "server/store/trace.h"
#include "tests/serving/trace_dump.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {
namespace {

constexpr std::uint32_t kWorkers = 40;

/// Each worker has names of its own and common ones, and reports to rank 0.
void write_master_and_workers(std::size_t part, TraceSink& sink) {
  const auto rank = static_cast<std::uint32_t>(part);
  const auto process = [&](std::uint32_t number) { return sink.shared_process({.rank = number}); };
  const TrackRef track = sink.add_track({.process = process(rank)}, Arrival::in_order);
  const TextRef label = sink.text(fmt::format("label {}", rank % 3));
  sink.enter(track, 0, sink.function(fmt::format("main {}", rank % 7)),
             sink.attributes(fmt::format("{{\"r\":{}}}", rank)));
  sink.enter(track, 10, sink.function(rank == 0 ? "MPI_Recv" : "MPI_Send"));
  if (rank > 0) sink.send({process(rank), process(0)}, {10}, {10, track}, rank);
  for (std::uint32_t from = 1; rank == 0 && from <= kWorkers; ++from)
    sink.receive({process(from), process(0)}, {10}, {20, track}, from);
  sink.leave(track, 20);
  sink.enter(track, 30 + rank, sink.function("MPI_Bcast"));
  sink.collective({.track = track,
                   .time = {30 + rank, 90},
                   .communicator_name = label,
                   .kind = CollectiveKind::bcast,
                   .root = process(5)});
  sink.leave(track, 90);
  sink.link_start({1, 2}, {91, track}, {.kind = ArrowKind::flow, .label = label});
  sink.link_end({1, 2}, {92, track}, {.kind = ArrowKind::flow});
  sink.marker({95, track}, label, sink.attributes(fmt::format("{{\"m\":{}}}", rank)));
  sink.set_counter(sink.add_counter({.name = "load", .track = track}), 50, rank);
  sink.leave(track, 100);
  sink.place_part(1000 + rank % 2, 0);
}

}  // namespace

TEST_CASE("many ranks that merge in trees give the trace and answers of one") {
  const TraceDump alone = dump_trace({"script"}, {.script = write_master_and_workers, .parts = kWorkers + 1});
  REQUIRE(alone.arrows.size() == 2 * kWorkers + 1);
  const int ranks = GENERATE(3, 9, 21);
  const TraceDump together = dump_trace(
      {"script"}, {.ranks = ranks, .threads = 2, .script = write_master_and_workers, .parts = kWorkers + 1});
  CHECK(difference(alone, together).empty());
}

TEST_CASE("every trace in the folder RANKSCOPE_SAMPLES is the same when it is divided", "[.samples]") {
  constexpr std::size_t kMostParts = 16;
  constexpr int kSharesOfPart = 4;
  const char* const folder = std::getenv("RANKSCOPE_SAMPLES");
  REQUIRE(folder != nullptr);
  std::set<std::vector<std::string>> seen;
  std::size_t compared = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::vector<std::string> paths{entry.path()};
    CAPTURE(paths);
    std::vector<std::uint64_t> sizes;
    TraceDump whole;
    try {
      const std::unique_ptr<Reader> reader = open_reader(paths, {});
      if (!seen.insert(reader->source_files()).second) continue;
      sizes = reader->part_sizes();
      if (sizes.empty() || sizes.size() > kMostParts) continue;
      LocalServer alone(paths);
      whole = dump_trace(alone);
    } catch (const Error&) {
      continue;  // It is no trace.
    }
    const ServerSetup divided{.ranks = kSharesOfPart,
                              .threads = static_cast<unsigned>(sizes.size()),
                              .options = {.stripe_bytes = std::ranges::max(sizes) / 47 + 1}};
    const std::string found = difference(whole, dump_trace(paths, divided));
    INFO(found);
    CHECK(found.empty());
    ++compared;
  }
  CHECK(compared > 0);
}

TEST_CASE("the messages to one process are spread over the shards") {
  const ScratchFolder folder;
  const std::string store = folder.path() / "store";
  dump_trace({"script"},
             {.options = {.output = store}, .script = write_master_and_workers, .parts = kWorkers + 1});
  RankCache cache;
  CHECK(Trace({store}, cache).messages().size() > kWorkers / 2);
}

TEST_CASE("the n-th start of a key meets its n-th end, however many are open") {
  const unsigned keys = GENERATE(3U, 300U, 100'000U);
  std::mt19937 random(keys);
  std::vector<std::pair<std::uint64_t, bool>> ends;  // Each at the time of its place.
  while (ends.size() < 600) {
    ends.emplace_back(random() % keys, random() % 2 == 0);
    ends.emplace_back(ends.back().first, !ends.back().second);
    if (random() % 20 == 0) ends.pop_back();
    std::swap(ends.back(), ends[ends.size() - 1 - random() % std::min<std::size_t>(ends.size(), 9)]);
  }
  std::map<std::uint64_t, std::array<std::vector<Time>, 2>> times;
  for (Time time = 0; const auto& [key, starts] : ends) times[key][starts ? 0 : 1].push_back(time++);
  Lines expected;
  for (const auto& [key, sides] : times) {
    for (std::size_t n = 0; n < std::min(sides[0].size(), sides[1].size()); ++n)
      expected.push_back(fmt::format("{} {}", sides[0][n], sides[1][n]));
  }
  const auto script = [&](std::size_t /*part*/, TraceSink& sink) {
    const std::array tracks{sink.add_track({}, Arrival::in_order), sink.add_track({}, Arrival::in_order)};
    sink.enter(tracks[0], 0, sink.function("holds its ends back"));
    for (Time time = 0; const auto& [key, starts] : ends) {
      const ArrowEnd end{time, tracks[time % 3 % 2]};
      starts ? sink.link_start({key}, end, {}) : sink.link_end({key}, end, {});
      ++time;
    }
    sink.leave(tracks[0], 1000);
  };
  const TraceDump dump =
      dump_trace({"script"}, {.options = {.memory_bytes = GENERATE(1U << 18, 1U << 28)}, .script = script});
  CHECK_THAT(lines_of(dump.arrows, {"send_ns", "receive_ns"}), Catch::UnorderedEquals(expected));
  CHECK(dump.warning_count("unmatched_link") == ends.size() - 2 * expected.size());
}

}  // namespace rankscope::testing
