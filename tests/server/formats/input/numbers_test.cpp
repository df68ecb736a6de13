#include "server/formats/input/numbers.h"

#include <catch2/catch.hpp>
#include <random>

namespace rankscope {
namespace {

FineTime fine(std::string_view text, int power) {
  FineTime time;
  REQUIRE(parse_decimal(text, power, time));
  return time;
}

TEST_CASE("decimals keep every digit, and halves round up") {
  CHECK(fine("1712195495519761.132", 3).rounded() == 1712195495519761132);
  CHECK(fine("5546.4570000000003", 3).rounded() == 5546457);
  CHECK(fine("9.9999999999999995e-07", 9).rounded() == 1000);
  CHECK(fine("6.3439565000000e+03", 9).rounded() == 6343956500000);
  CHECK(fine(".8", 1).rounded() == 8);
  CHECK(fine("+7.", 0).rounded() == 7);
  CHECK(fine("0.0025", 3).rounded() == 3);
  CHECK(fine("-0.0025", 3).rounded() == -2);
  CHECK(fine("-0.00251", 3).rounded() == -3);
  CHECK(fine("000000000000000000000000012", 0).rounded() == 12);
  CHECK(fine("1e-999999999999", 9).rounded() == 0);
}

TEST_CASE("sums and products are rounded once") {
  CHECK(fine("0.0003", 3).plus(fine("0.0003", 3)).rounded() == 1);
  CHECK(fine("0.0006", 3).plus(fine("0.0006", 3)).rounded() == 1);
  CHECK(fine("-1.26", 0).times(25).rounded() == -31);
}

TEST_CASE("a huge number is no valid time") {
  for (const char* text :
       {"18446744073709551616", "9999999999999999.999", "1e400", "-1e400", "-4611686018427388"}) {
    CHECK_FALSE(is_valid_time(fine(text, 3).rounded()));
    CHECK_FALSE(is_valid_time(fine(text, 3).times(INT64_MAX).rounded()));
  }
}

TEST_CASE("other text is no number") {
  FineTime time;
  for (const char* text : {"", "-", ".", "e5", "1e", "1,5", "1.2.3", "0x10", "inf", "1 ", "1234567/"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_decimal(text, 3, time));
  }
  CHECK_FALSE(parse_finite("nan"));
  CHECK_FALSE(parse_integer("12x"));
}

TEST_CASE("a number reads the same wherever its point stands") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 3000; ++i) {
    const auto value = static_cast<Time>(random() >> (3 + random() % 61));
    const int power = static_cast<int>(random() % 10);
    const std::string digits = std::to_string(value);
    std::string pointed =
        std::string(std::max<std::ptrdiff_t>(power + 1 - std::ssize(digits), 0), '0') + digits;
    pointed.insert(pointed.size() - power, ".");
    CAPTURE(pointed);
    REQUIRE(fine(pointed, power).rounded() == value);
    REQUIRE(fine("-" + digits + "e-" + std::to_string(power), power).rounded() == -value);
  }
}

}  // namespace
}  // namespace rankscope
