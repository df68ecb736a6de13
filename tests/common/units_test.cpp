#include "common/units.h"

#include <catch2/catch.hpp>

namespace rankscope {

TEST_CASE("durations are read exactly") {
  CHECK(parse_duration("0") == 0);
  CHECK(parse_duration("-5ns") == -5);
  CHECK(parse_duration("10us") == 10'000);
  CHECK(parse_duration("1.25 ms") == 1'250'000);
  CHECK(parse_duration(".5s") == 500'000'000);
  CHECK(parse_duration("1.5min") == 90'000'000'000);
  CHECK(parse_duration("2h") == 7'200'000'000'000);
  CHECK(parse_duration("1700000000.123456789000s") == 1'700'000'000'123'456'789);
}

TEST_CASE("a duration that is unclear or out of range is refused") {
  for (const char* text : {"", "5", "s", ".s", "1.2.3s", "--1s", "1e3s", "1 parsec"}) {
    CHECK_THROWS_WITH(parse_duration(text), Catch::Contains("is not a time"));
  }
  CHECK_THROWS_WITH(parse_duration("0.5ns"), Catch::Contains("whole number"));
  CHECK_THROWS_WITH(parse_duration("4611686018427387903ns"), Catch::Contains("too long"));
  CHECK_THROWS_WITH(parse_duration("18446744073709551617ns"), Catch::Contains("too long"));
}

TEST_CASE("sizes are binary unless they end in a plain B") {
  CHECK(parse_size("4096") == 4096);
  CHECK(parse_size("512m") == 512 << 20);
  CHECK(parse_size("1.5GiB") == 3ULL << 29);
  CHECK(parse_size("2GB") == 2'000'000'000);
  for (const char* text : {"", "G", "-1M", "1X", "99999999T"}) {
    CHECK_THROWS_WITH(parse_size(text), Catch::Contains("is not a size"));
  }
}

}  // namespace rankscope
