#include "server/store/record_codec.h"

#include <catch2/catch.hpp>
#include <random>

namespace rankscope {
namespace {

struct Reading {
  std::int64_t time = 0;
  std::uint32_t sensor = 0;
  std::int64_t unit = 0;

  static constexpr std::size_t kNearFirst = 0;
  static constexpr std::size_t kSteady = 2;
  auto fields() { return std::tie(time, sensor, unit); }
  bool operator==(const Reading&) const = default;
};

TEST_CASE("steady fields come back whether or not they change, and take one byte while they do not") {
  std::mt19937_64 random(1);
  std::vector<Reading> written;
  RecordEncoder<Reading> encoder;
  for (Reading next; written.size() < 1000; ++next.time) {
    const Reading before = next;
    if (random() % 4 == 0) next.sensor = static_cast<std::uint32_t>(random());
    if (random() % 4 == 0) next.unit = static_cast<std::int64_t>(random());
    const std::size_t size = encoder.bytes().size();
    encoder.add(written.emplace_back(next));
    CHECK((encoder.bytes().size() - size == 2) == (next == before));
  }
  const std::string padded = std::string(encoder.bytes()) + std::string(kLongestVarint, '\0');
  RecordDecoder<Reading> decoder(std::string_view(padded).substr(0, encoder.bytes().size()));
  std::vector<Reading> read;
  for (Reading one; decoder.next(one); one = {}) read.push_back(one);
  CHECK(read == written);
}

}  // namespace
}  // namespace rankscope
