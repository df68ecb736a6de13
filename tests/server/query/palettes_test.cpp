#include "server/query/palettes.h"

#include <catch2/catch.hpp>
#include <numeric>
#include <random>

#include "common/compression.h"
#include "proto/frame.pb.h"

namespace rankscope::testing {
namespace {

/// Each column has a phase. A row's cell is one of that phase's `variety`, the first ones most often.
pb::RowBatch phased_rows(std::mt19937& random, int rows, std::uint32_t columns, int planes,
                         unsigned variety) {
  std::vector<std::uint64_t> phases(columns);
  for (std::uint64_t& phase : phases) phase = random() % 12 * 1000;
  pb::RowBatch batch;
  for (int plane = 0; plane < planes; ++plane) batch.add_planes();
  for (int row = 0; row < rows; ++row) {
    const std::uint32_t runs = random() % 8 == 0 ? 1 + random() % columns : 0;
    batch.add_run_counts(runs);
    for (std::uint32_t i = 0; i < (runs > 0 ? runs : columns); ++i) {
      const std::uint64_t cell = (phases[i] + random() % (1 + random() % variety)) * 0x9e3779b97f4a7c15;
      for (int plane = 0; plane < planes; ++plane)
        batch.mutable_planes(plane)->push_back(static_cast<char>(cell >> (56 - 8 * plane)));
    }
  }
  return batch;
}

/// Follows the words of the protocol.
std::string plane_without_palettes(const pb::RowBatch& batch, int number) {
  const std::string& sent = batch.planes(number);
  const pb::Palettes& palettes = batch.palettes();
  std::vector<std::string> cells_of;
  std::size_t next = 0;
  for (const std::uint32_t size : palettes.sizes()) {
    cells_of.push_back(sent.substr(next, size));
    next += size;
  }
  std::string plane;
  std::size_t next_pick = 0;
  for (const std::uint32_t runs : batch.run_counts()) {
    for (std::uint32_t run = 0; run < runs; ++run) plane += sent.at(next++);
    if (runs > 0) continue;
    for (const std::uint32_t palette : palettes.of_columns()) {
      const auto pick = static_cast<unsigned char>(palettes.picks().at(next_pick++));
      plane += pick == 0 ? sent.at(next++) : cells_of.at(palette).at(pick - 1);
    }
  }
  CHECK((next == sent.size() && next_pick == palettes.picks().size()));
  return plane;
}

TEST_CASE("palettes give back the cells that they stand for") {
  const unsigned seed = GENERATE(range(0U, 24U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const std::uint32_t columns = 1 + random() % 200;
  const pb::RowBatch plain = phased_rows(random, static_cast<int>(30 + random() % 100), columns,
                                         static_cast<int>(2 + seed % 4), std::array{1, 20, 900}[seed % 3]);
  pb::RowBatch batch = plain;
  use_palettes(batch, columns);
  REQUIRE(batch.has_palettes());
  for (int plane = 0; plane < plain.planes_size(); ++plane)
    CHECK((plane_without_palettes(batch, plane) == plain.planes(plane)));
}

TEST_CASE("rows in the same phases compress better with palettes, and a few rows go without") {
  std::mt19937 random(1);
  pb::RowBatch batch = phased_rows(random, 128, 256, 3, 8);
  const std::size_t plain_size = compress(batch.SerializeAsString()).size();
  use_palettes(batch, 256);
  CHECK(compress(batch.SerializeAsString()).size() < plain_size / 2);

  batch = phased_rows(random, 4, 256, 3, 8);
  use_palettes(batch, 256);
  CHECK(!batch.has_palettes());
}

}  // namespace
}  // namespace rankscope::testing
