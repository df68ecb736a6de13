#include "server/formats/perfetto/stripes.h"

#include <catch2/catch.hpp>
#include <random>

#include "server/formats/perfetto/rocm.h"
#include "tests/server/formats/digest_shelf.h"
#include "tests/server/formats/perfetto/packet_writer.h"
#include "tests/serving/damage_sweep.h"
#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope::perfetto::writer {
namespace {

using testing::ScratchFolder;

/// The time and attributes of each digested event, and where the other packets begin.
struct Digested {
  Digested(const std::string& bytes, std::uint32_t pieces, std::uint64_t stripe_bytes) {
    const ScratchFolder folder;
    InputStream input(folder.write("trace", bytes));
    testing::DigestShelf shelf(pieces, stripe_bytes, [&](Piece piece, DigestSink& sink) {
      digest_stripes(input.path(), piece, sink);
    });
    PacketStream packets(input, shelf);
    const auto position = replay_stripes(shelf, packets, [&](const Packet& packet) {
      if (!packet.event) return;
      events.push_back(std::to_string(packet.time.value()));
      if (packet.attributes != AttributesRef::none) events.back() += shelf.text_of(packet.attributes);
    });
    if (position) rest = position->offset;
  }

  std::vector<std::string> events;
  std::optional<std::uint64_t> rest;
};

std::string key(std::string_view text, std::uint64_t sequence) {
  return packet(Proto().message(12, Proto().message(3, Proto().number(1, 1).text(2, text))), sequence);
}

std::string mark(std::uint64_t time, std::uint64_t sequence) {
  return event(time, instant(0).message(4, Proto().number(1, 1).number(3, time)), sequence);
}

/// Mostly events, whose meaning the other packets keep changing.
std::string random_packet(std::mt19937& random) {
  const std::uint64_t sequence = 1 + random() % 3;
  const std::uint64_t time = 1000 + random() % 1000;
  const Proto annotation = Proto().number(1, 1).number(3, random() % 9);
  switch (random() % 16) {
    case 0:
      return key(std::array{"agent", "node_id", "size"}[random() % 3], sequence);
    case 1:
      return packet(Proto().number(13, 1), sequence);
    case 2:
      return packet(Proto().number(42, 1), sequence);
    case 3:
      return random() % 4 == 0 ? config(0, 1'000'000) : thread(1, 7, 7);
    case 4:
      return packet(Proto().number(8, time).number(13, 2).message(11, instant(1).message(4, annotation)),
                    sequence);
    case 5:
      return event(time, legacy('X', Proto().number(3, 1)).message(4, annotation).text(23, "old"), sequence);
    case 6:
      return slot(2 + random() % 3, "gemm", time, time + 5,
                  rocm("kernel_dispatch", random() % 9).message(4, annotation));
    default:
      return event(time, (random() % 2 == 0 ? begin(1, "call") : end(1)).message(4, annotation), sequence);
  }
}

TEST_CASE("pieces name annotations as their sequence did at that place, within compressed packets too") {
  const std::string later = key("c", 1) + mark(3, 1) + mark(4, 2);
  const std::string trace = key("a", 1) + key("b", 2) + mark(1, 1) + mark(2, 2) +
                            packet(Proto().text(50, testing::zlib_packed(later))) + mark(5, 1);
  const Digested digested(trace, GENERATE(1, 2, 5), GENERATE(1, 17, 40, 1000));
  CHECK(digested.events ==
        std::vector<std::string>{R"(1{"a":1})", R"(2{"b":2})", R"(3{"c":3})", R"(4{"b":4})", R"(5{"c":5})"});
  CHECK_FALSE(digested.rest);
}

TEST_CASE("the digests end at a packet before any damage") {
  const std::string first = key("a", 1) + mark(1, 1);
  const std::string damage =
      GENERATE(as<std::string>(), "words", "\n\x01\x07", event(4, instant(1).text(4, "\x07")));
  const Digested digested(first + mark(2, 1) + damage + mark(3, 1) + mark(4, 1), 2, first.size());
  CHECK(digested.events == std::vector<std::string>{R"(1{"a":1})"});
  CHECK(digested.rest == first.size());
}

TEST_CASE("digests keep every annotation that tells of a GPU") {
  std::size_t asked = 0;
  const Annotations none = [&](std::string_view name) {
    ++asked;
    CHECK(tells_of_gpu(name));
    return std::string();
  };
  role_on_gpu(RocmActivity::device_operation, "work", none);
  GpuClues::of(Role::kernel, "gemm", none);
  GpuClues::of(Role::copy, "DEVICE_TO_HOST", none);
  GpuClues::of(Role::copy, "HOST_TO_DEVICE", none);
  CHECK(asked > 0);
  CHECK_FALSE(tells_of_gpu("grid_size"));
}

TEST_CASE("random packets, compressed or damaged, give the same trace however they are divided") {
  const unsigned seed = GENERATE(range(0U, 16U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  std::string trace = config(0, 1'000'000) + mark(1000, 1) + mark(1001, 1);
  for (int run = 0; run < 40; ++run) {
    std::string packets;
    for (int i = 0; i < 5; ++i) packets += random_packet(random);
    if (seed % 2 == 1 && run == 30) packets = testing::flipped(packets, random() % packets.size());
    trace += random() % 4 == 0 ? packet(Proto().text(50, testing::zlib_packed(packets))) : packets;
  }
  const ScratchFolder folder;
  const std::string path = folder.write("trace", seed % 4 < 2 ? trace : testing::gzipped(trace));
  const testing::TraceDump whole = testing::dump_trace({path});
  REQUIRE(whole.slot_count > 10);
  CHECK(difference(whole,
                   testing::dump_trace({path}, {.ranks = 3, .options = {.stripe_bytes = 20U << seed % 5}}))
            .empty());
}

}  // namespace
}  // namespace rankscope::perfetto::writer
