#include <fmt/core.h>

#include <catch2/catch.hpp>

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

TEST_CASE("every trace file in the folder RANKSCOPE_SAMPLES is the same when it is divided", "[.samples]") {
  const char* const folder = std::getenv("RANKSCOPE_SAMPLES");
  REQUIRE(folder != nullptr);
  std::size_t compared = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (!can_be_divided({file.path()})) continue;
    CAPTURE(file.path());
    const ImportOptions small_stripes{.stripe_bytes = file.file_size() / 23 + 1};
    LocalServer whole({file.path()});
    CHECK(difference(dump_trace(whole), dump_trace({file.path()}, {.ranks = 4, .options = small_stripes}))
              .empty());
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

TEST_CASE("links with one key pair in their order, also while a start waits for the end of its call") {
  const TraceDump dump = dump_trace({"script"}, {.script = [](std::size_t /*part*/, TraceSink& sink) {
                                      const TrackRef first = sink.add_track({.name = "a"}, Arrival::in_order);
                                      const TrackRef second =
                                          sink.add_track({.name = "b"}, Arrival::in_order);
                                      sink.enter(first, 0, sink.function("long"));
                                      sink.link_start({}, {1, first}, {});
                                      sink.link_end({}, {2, second}, {});
                                      sink.link_start({}, {3, second}, {});
                                      sink.link_end({}, {4, first}, {});
                                      sink.leave(first, 5);
                                    }});
  CHECK(lines_of(dump.arrows, {"send_ns", "receive_ns"}) == Lines{"1 2", "3 4"});
}

}  // namespace rankscope::testing
