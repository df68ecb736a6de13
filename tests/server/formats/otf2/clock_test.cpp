#include "server/formats/otf2/clock.h"

#include <catch2/catch.hpp>
#include <random>

namespace rankscope::otf2 {

TEST_CASE("ticks beyond a double's precision and a 64-bit product convert exactly") {
  constexpr std::uint64_t kOrigin = 95'000'000'000'000'001;
  constexpr std::uint64_t kRate = 3'500'000'000;
  const Clock clock(kOrigin, kRate);
  CHECK(clock(kOrigin + 3) == 0);
  CHECK(clock(kOrigin + 4) == 1);
  CHECK(clock(kOrigin + 3600 * kRate + 7) == 3'600'000'000'002);
}

TEST_CASE("ticks of any rate convert as a wide division does") {
  std::mt19937_64 random(1);
  const auto any = [&] {
    const std::uint64_t bits = random();
    return bits >> random() % 64;
  };
  for (int i = 0; i < 200'000; ++i) {
    const std::uint64_t origin = any();
    const std::uint64_t rate = i % 8 == 0 ? 1'000'000'000 : std::max<std::uint64_t>(any(), 1);
    // At a whole second, a product that is a little too small shows.
    const std::uint64_t ticks = origin + (i % 2 == 0 ? any() : rate * (random() % 1000) - random() % 2);
    const __int128 scaled = (__int128{ticks} - origin) * 1'000'000'000;
    const __int128 floored = scaled / rate - (scaled % rate < 0 ? 1 : 0);
    const auto expected = static_cast<Time>(std::clamp<__int128>(floored, -kTimeLimit, kTimeLimit));
    if (Clock(origin, rate)(ticks) != expected)
      FAIL(ticks << " ticks, origin " << origin << ", rate " << rate);
  }
  CHECK(Clock(0, 3)(3) == 1'000'000'000);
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
