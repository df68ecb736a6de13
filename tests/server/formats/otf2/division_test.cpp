#include <catch2/catch.hpp>

#include "tests/server/formats/otf2/archives.h"

namespace rankscope::otf2 {
namespace {

constexpr Time kRounds = 20;
constexpr std::size_t kLocations = 8;

/// One process. Two of its threads share requests and collectives, four only compute, and two only count.
std::filesystem::path write_threads(TestArchive& archive) {
  constexpr OTF2_RegionRef kUndefined = 77;
  for (Time thread = 0; thread < 6; ++thread) {
    archive.begin_thread(0);
    for (Time round = 0; round < kRounds; ++round) {
      const Time start = 100 * round + thread;
      archive.enter(start, round == thread ? kUndefined : kA);
      if (thread == 1) archive.post_receive(start, round);
      if (thread == 1) archive.send(start + 10, {0, kWorld, 0, 8});
      if (thread == 4) archive.receive(start + 20, {0}, round);
      if (thread == 1 || thread == 4) {
        archive.begin_collective(start + 30);
        archive.end_collective(start + 31, {});
      }
      archive.counter(start + 40, 0, static_cast<double>(start));
      archive.leave(start + 50, round == thread ? kUndefined : kA);
      if (round == kRounds - 1 - thread) archive.leave(start + 60, kB);
    }
  }
  for (const Time values : {5, 3}) {
    archive.begin_location({0});
    for (Time time = 0; time < values; ++time) archive.counter(time, 0, 1);
  }
  return archive.finish(catalogue_of(1));
}

TEST_CASE("the threads of one process give the same trace and warnings however they are divided") {
  TestArchive archive;
  const std::filesystem::path anchor = write_threads(archive);
  const bool is_damaged = GENERATE(false, true);
  if (is_damaged) {
    std::filesystem::resize_file(anchor.parent_path() / "traces/2.evt", 300);
    std::filesystem::remove(anchor.parent_path() / "traces/3.evt");
  }
  CHECK(testing::can_be_divided({anchor}));
  testing::LocalServer alone({anchor});
  const TraceDump whole = testing::dump_trace(alone);
  const testing::ServerSetup divided{.ranks = GENERATE(2, 3, 8), .options = {.stripe_bytes = 100}};
  CHECK(difference(whole, testing::dump_trace({anchor}, divided)).empty());
  CHECK(whole.arrows.size() == kRounds);
  CHECK(whole.collectives.size() == 2 * kRounds);
  CHECK(whole.counters.size() == kLocations - (is_damaged ? 1 : 0));
  CHECK(whole.warning_count("undefined_region") == (is_damaged ? 5 : 6));
  CHECK(whole.warning_count("damaged_events") == (is_damaged ? 1 : 0));
  CHECK(whole.warning_count("missing_events") == (is_damaged ? 1 : 0));
}

}  // namespace
}  // namespace rankscope::otf2
