#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "common/error.h"
#include "server/fit/piecewise.h"

namespace rankscope {
namespace {

const std::vector<std::string> kTrueOverheads = {"0:2e-6:1e-9;1024:5e-6:4e-10;16384:2e-5:1e-10",
                                                 "0:1e-6:5e-10;4096:3e-6:2e-10",
                                                 "0:3e-6:8e-10;8192:8e-6:3e-10"};

/// Three to an octave.
std::vector<std::uint64_t> calibration_sizes() {
  std::vector<std::uint64_t> sizes = {1, 2, 3};
  for (int third = 6; third <= 48; ++third) sizes.push_back(std::llround(std::exp2(third / 3.0)));
  return sizes;
}

double worst_error(const CallTimes& times, const Overhead& truth) {
  const Overhead fitted = Overhead::parse(fit_pieces(times.points(128), times.resolution()).overhead.text());
  double worst = 0;
  for (const std::uint64_t size : calibration_sizes()) {
    const auto bytes = static_cast<double>(size);
    worst = std::max(worst, std::abs(fitted.seconds_at(bytes) / truth.seconds_at(bytes) - 1));
  }
  return worst;
}

Time nanoseconds_at(const Overhead& overhead, std::uint64_t bytes, double factor = 1) {
  return std::llround(overhead.seconds_at(static_cast<double>(bytes)) * 1e9 * factor);
}

TEST_CASE("a piece holds for the sizes above its boundary, up to and with the next") {
  const Overhead overhead = Overhead::parse("1000:30us:0;0:10e-6:0;100:20e-6:0;");
  const auto [bytes, microseconds] =
      GENERATE(table<int, int>({{0, 10}, {1, 10}, {100, 10}, {101, 20}, {1000, 20}, {1001, 30}}));
  CHECK(nanoseconds_at(overhead, bytes) == microseconds * 1000);
}

TEST_CASE("strings are read with SMPI's habits") {
  CHECK(Overhead::parse("1e3:1:0;2KB:2:0:7").text() == "1:1:0;2:2:0");
  CHECK(nanoseconds_at(Overhead::parse("500:1us:2ns"), 10) == 1020);
  CHECK(Overhead::parse("0:-1:0").seconds_at(5) == 0);
  CHECK(Overhead::parse("0:1ps:0").seconds_at(5) == 1e-9);
  CHECK(Overhead::parse("").seconds_at(5) == 0);
  const char* refused = GENERATE("0:1e-6", "x:1:1", "2147483648:1:1", "0:1parsec:0", "0:nan:0");
  CHECK_THROWS_AS(Overhead::parse(refused), Error);
}

TEST_CASE("exact times give their string back") {
  const Overhead truth = Overhead::parse(GENERATE(from_range(kTrueOverheads)));
  CallTimes times;
  for (const std::uint64_t bytes : calibration_sizes()) times.add(bytes, nanoseconds_at(truth, bytes));
  CHECK(worst_error(times, truth) < 0.001);
  CHECK(fit_pieces(times.points(128), 1).overhead.pieces().size() == truth.pieces().size());
}

TEST_CASE("repeated calls give the string despite noise and outliers") {
  const Overhead truth = Overhead::parse(GENERATE(from_range(kTrueOverheads)));
  const unsigned seed = GENERATE(range(0U, 10U));
  CAPTURE(seed, truth.text());
  std::mt19937 random(seed);
  std::normal_distribution noise(1.0, 0.05);
  CallTimes times;
  for (int round = 0; round < 20; ++round) {
    for (const std::uint64_t bytes : calibration_sizes())
      times.add(bytes,
                nanoseconds_at(truth, bytes, noise(random) * (random() % 10 == 0 ? 2 + random() % 50 : 1)));
  }
  CHECK(worst_error(times, truth) < 0.05);
}

TEST_CASE("so does one call of each size, where some sizes have only an outlier") {
  const Overhead truth = Overhead::parse(GENERATE(from_range(kTrueOverheads)));
  const unsigned seed = GENERATE(range(0U, 14U));
  CAPTURE(seed, truth.text());
  std::mt19937 random(seed);
  std::normal_distribution noise(1.0, 0.02);
  CallTimes times;
  for (unsigned place = seed; const std::uint64_t bytes : calibration_sizes())
    times.add(bytes,
              nanoseconds_at(truth, bytes, noise(random) * (place++ % 14 == 0 ? 3 + random() % 20 : 1)));
  CHECK(worst_error(times, truth) < 0.05);
}

TEST_CASE("many sizes are joined, but not across a power of two") {
  const Overhead truth = Overhead::parse(kTrueOverheads[0]);
  CallTimes times;
  for (std::uint64_t bytes = 1; bytes <= 65536; bytes += 1 + bytes / 500)
    times.add(bytes, nanoseconds_at(truth, bytes));
  times.add(16384, nanoseconds_at(truth, 16384));
  times.add(1024, nanoseconds_at(truth, 1024));
  CHECK(times.points(128).size() <= 128);
  CHECK(worst_error(times, truth) < 0.001);
}

}  // namespace
}  // namespace rankscope
