#include <cmath>
#include <random>

#include "tests/server/formats/mpe/fixture.h"
#include "tests/support/encodings.h"

namespace rankscope::mpe {
namespace {

constexpr int kRanks = 5;
constexpr int kRecords = 600;
constexpr writer::Micros kImpossibleTime = 1e20;

/// Gives numbers below a bound.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  int operator()(int bound) { return static_cast<int>(random_() % bound); }

 private:
  std::mt19937 random_;
};

/// These logs have states that cross, tie or lack an end, messages that lack one, and times out of range.
std::string tangled_clog2(Dice dice) {
  writer::Clog2 log;
  log.define_state(600, "a", "red", "n=%d").define_event(5000, "note", "n=%d");
  for (int record = 0; record < kRecords; ++record) {
    const writer::Micros time = dice(100) == 0 ? kImpossibleTime : std::floor(record / 8.0);
    const writer::Member own{dice(kRanks), dice(2)};
    const std::string cargo = testing::ByteWriter().u32(record).bytes();
    const int kind = dice(7);
    if (kind < 4) log.event(time, own, std::array{600, 601, 10, 11}[kind], cargo);
    if (kind == 4) log.event(time, own, 5000, cargo);
    if (kind == 5) log.send(time, own, {dice(kRanks)}, 0, record);
    if (kind == 6) log.receive(time, own, {dice(kRanks)}, 0);
  }
  return log.define_state(10, "MPI_Barrier", "red").bytes();
}

std::string tangled_slog2(Dice dice) {
  writer::Slog2 log;
  log.category(0, "note", 0, 0, {"n="}).category(1, "a", 1, 0, {"n="}).category(2, "MPI_Barrier", 1);
  log.category(3, "message", 2, 0, {"msg_size="});
  for (int record = 0; record < kRecords; ++record) {
    const writer::Slog2::Vertex first{dice(100) == 0 ? kImpossibleTime : std::floor(record / 8.0),
                                      dice(kRanks)};
    const int category = dice(5);
    std::vector vertices{first};
    if (category > 0)
      vertices.push_back({first.time + dice(4) - 1, category == 3 ? dice(kRanks) : first.line});
    log.primitive(category, vertices, {record});
    if (dice(50) == 0) log.next_node();
  }
  return log.bytes();
}

std::string tangled_slog1(Dice dice) {
  writer::Slog1 log;
  log.type(1, "a", "red", {"n"}).type(2, "MPI_Barrier", "red").type(9, "Forward Arrow", "white");
  for (std::uint16_t rank = 1; rank < kRanks; ++rank) log.thread({rank}, 0, 0, rank);
  const auto place = [&] { return writer::Place{static_cast<std::uint16_t>(dice(kRanks))}; };
  for (int record = 0; record < kRecords; ++record) {
    const int begin = record / 8;
    const writer::Place own = place();
    const int end = begin + dice(4);
    const int type = dice(4);
    if (type == 0) log.arrow(9, own, place(), begin, end);
    if (type == 1) log.state(1, own, begin, end, dice(4), {static_cast<std::uint32_t>(record)});
    if (type > 1) log.state(type, own, begin, end);
  }
  return log.bytes();
}

TraceDump same_when_divided(const std::string& bytes, int ranks) {
  const testing::ScratchFolder folder;
  const std::string path = folder.write("run.log", bytes);
  CHECK(testing::can_be_divided({path}));
  testing::LocalServer alone({path});
  TraceDump whole = testing::dump_trace(alone);
  CHECK(difference(whole, testing::dump_trace({path}, {.ranks = ranks, .options = {.stripe_bytes = 100}}))
            .empty());
  return whole;
}

TEST_CASE("a tangled log gives the same trace and warnings however it is divided") {
  const auto write = GENERATE(&tangled_clog2, &tangled_slog2, &tangled_slog1);
  const int ranks = GENERATE(2, 3, 4);
  const std::string bytes = write(Dice(ranks));
  const TraceDump dump = same_when_divided(ranks == 3 ? testing::gzipped(bytes) : bytes, ranks);
  CHECK((dump.slots.size() > 100 && dump.arrows.size() > 20));
  CHECK(dump.warnings.size() >= 3);
}

TEST_CASE("equal intervals nest alike in every share, also where a batch of states ends between them") {
  constexpr int kBatch = 1 << 16;
  writer::Slog2 log;
  log.category(1, "a", 1).category(2, "b", 1);
  for (int state = 2; state < kBatch; ++state) log.primitive(1, {{1.0 * state, 1}, {state + 0.5, 1}});
  log.primitive(2, {{5, 0}, {9, 0}}).primitive(1, {{1, 1}, {2, 1}}).primitive(1, {{5, 0}, {9, 0}});
  CHECK(same_when_divided(log.bytes(), 2).slots.size() == kBatch + 1);
}

}  // namespace
}  // namespace rankscope::mpe
