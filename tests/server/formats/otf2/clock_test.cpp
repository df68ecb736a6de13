#include "server/formats/otf2/clock.h"

#include <catch2/catch.hpp>

namespace rankscope::otf2 {

TEST_CASE("ticks beyond a double's precision and a 64-bit product convert exactly") {
  constexpr std::uint64_t kOrigin = 95'000'000'000'000'001;
  constexpr std::uint64_t kRate = 3'500'000'000;
  const Clock clock(kOrigin, kRate);
  CHECK(clock(kOrigin + 3) == 0);
  CHECK(clock(kOrigin + 4) == 1);
  CHECK(clock(kOrigin + 3600 * kRate + 7) == 3'600'000'000'002);
}

TEST_CASE("ticks before the origin round down") {
  CHECK(Clock(100, 3'000'000'000)(99) == -1);
  CHECK(Clock(100, 3'000'000'000)(97) == -1);
  CHECK(Clock(100, 3'000'000'000)(96) == -2);
  CHECK(Clock(100, 1'000'000'000)(96) == -4);
}

TEST_CASE("ticks out of range give no valid time") {
  CHECK_FALSE(is_valid_time(Clock(0, 1)(UINT64_MAX)));
  CHECK_FALSE(is_valid_time(Clock(UINT64_MAX, 1'000'000'000)(0)));
}

}  // namespace rankscope::otf2
