#include "server/store/source_records.h"

#include <catch2/catch.hpp>
#include <random>

#include "server/base/pack.h"

namespace rankscope {

TEST_CASE("blocks of source records agree with reading one record at a time") {
  const unsigned seed = GENERATE(range(0U, 48U));
  CAPTURE(seed);
  std::mt19937_64 random(seed);
  const RecordSource source{.record_size = seed % 3 == 0 ? 16U : 12U,
                            .big_endian = seed % 2 == 0,
                            .time_mask = UINT64_MAX >> 10,
                            .origin_ticks = 5000,
                            .ns_per_tick = seed % 8 == 7 ? 1000U : 1U};
  StepBlock block{.size = static_cast<std::uint32_t>(1 + random() % kBlockSteps)};
  std::string file;
  for (std::uint64_t i = 0, ticks = 4900; i <= block.size; ++i, ticks += random() % 9) {
    const std::uint64_t time = (random() % 200 == 0 ? random() % 9000 : ticks) | random() << 54;
    const auto id = static_cast<std::uint32_t>(random() % 50 == 0 ? 2 : std::array{0, 1, 3}[random() % 3]);
    file += source.big_endian ? pack(std::pair(__builtin_bswap64(time), __builtin_bswap32(id)))
                              : pack(std::pair(time, id));
    file.resize((i + 1) * source.record_size);
  }
  const std::vector<RecordId> table = {{1, 2}, {3, 1}};
  const RecordIds ids(table, 3);
  const SourceRecords records(source, file, 0, block.size + 1);
  const Time latest = 700 * Time{source.ns_per_tick};
  records.decode(0, -100, latest, ids, block);

  Time now = -100;
  for (std::uint32_t i = 0; i < block.size; ++i) {
    now = std::max(now, std::min(records.time(i), latest));
    REQUIRE(std::pair(block.times[i], block.contexts[i]) ==
            std::pair(now, std::array{0U, 2U, 0U, 1U}[records.id(i)]));
  }

  // Without repeats, whose times it does not read.
  StepBlock changes{.size = block.size};
  records.decode_changes(0, -100, latest, ids, changes);
  std::uint32_t kept = 0;
  now = -100;
  for (std::uint32_t i = 0; i < block.size; ++i) {
    if (i == 0 || records.id(i) != records.id(i - 1)) now = std::max(now, std::min(records.time(i), latest));
    if (i > 0 && block.contexts[i] == block.contexts[i - 1]) continue;
    REQUIRE(std::pair(changes.times[kept], changes.contexts[kept]) == std::pair(now, block.contexts[i]));
    ++kept;
  }
  REQUIRE(changes.size == kept);

  const std::uint64_t first = random() % block.size;
  const std::uint64_t end = first + records.count_sound(first, {-100, latest}, ids);
  REQUIRE(end < records.size());
  for (std::uint64_t i = first; i < end; ++i) {
    REQUIRE(records.id(i) != 2);
    REQUIRE(records.time(i) >= (i == first ? -100 : records.time(i - 1)));
    REQUIRE(records.time(i) <= latest);
  }
}

}  // namespace rankscope
