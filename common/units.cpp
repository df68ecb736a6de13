#include "common/units.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include "common/ascii.h"
#include "common/error.h"
#include "common/text.h"

namespace rankscope {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t factor;
};

constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr std::array kDurationUnits{
    Unit{"ns", 1},      Unit{"us", 1'000},       Unit{"µs", 1'000},         Unit{"ms", 1'000'000},
    Unit{"s", kSecond}, Unit{"m", 60 * kSecond}, Unit{"min", 60 * kSecond}, Unit{"h", 3600 * kSecond}};
constexpr std::array kSizeUnits{Unit{"", 1},
                                Unit{"b", 1},
                                Unit{"k", 1ULL << 10},
                                Unit{"kib", 1ULL << 10},
                                Unit{"kb", 1'000},
                                Unit{"m", 1ULL << 20},
                                Unit{"mib", 1ULL << 20},
                                Unit{"mb", 1'000'000},
                                Unit{"g", 1ULL << 30},
                                Unit{"gib", 1ULL << 30},
                                Unit{"gb", 1'000'000'000},
                                Unit{"t", 1ULL << 40},
                                Unit{"tib", 1ULL << 40},
                                Unit{"tb", 1'000'000'000'000}};

struct Quantity {
  std::uint64_t value = 0;  // Rounded down; kHugeQuantity if it does not fit.
  bool whole = true;
};
constexpr std::uint64_t kHugeQuantity = std::numeric_limits<std::uint64_t>::max();

/// Long multiplication of the decimal number `integer`.`fraction` by `factor`.
Quantity multiply_decimal(std::string_view integer, std::string_view fraction, std::uint64_t factor) {
  Quantity result;
  for (auto digit = fraction.rbegin(); digit != fraction.rend(); ++digit) {
    const std::uint64_t tenths = result.value + (*digit - '0') * factor;
    result = {tenths / 10, result.whole && tenths % 10 == 0};
  }
  std::uint64_t product = 0;
  for (const char digit : integer) {
    const std::uint64_t addend = (digit - '0') * factor;
    if (product > (kHugeQuantity - addend - result.value) / 10) return {kHugeQuantity};
    product = product * 10 + addend;
  }
  result.value += product;
  return result;
}

std::optional<Quantity> read_quantity(std::string_view text, std::span<const Unit> units) {
  const auto integer = take_digits(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
  }
  if (text.starts_with(' ')) text.remove_prefix(1);
  const auto unit = std::ranges::find(units, text, &Unit::name);
  if (unit == units.end() || (integer.empty() && fraction.empty())) return std::nullopt;
  return multiply_decimal(integer, fraction, unit->factor);
}

}  // namespace

Time parse_duration(std::string_view text) {
  const bool negative = text.starts_with('-');
  const auto magnitude = text.substr(negative || text.starts_with('+') ? 1 : 0);
  if (magnitude == "0") return 0;
  const auto refuse = [&](std::string_view reason) {
    fail(ErrorCode::bad_request, "'{}' {}", printable(text), reason);
  };
  const auto quantity = read_quantity(magnitude, kDurationUnits);
  if (!quantity) refuse("is not a time; give a number and a unit, as in 1.5s, 250ms, 10us or 7ns");
  if (quantity->value >= kTimeLimit) refuse("is too long; times reach 146 years");
  if (!quantity->whole) refuse("is not a whole number of nanoseconds");
  return negative ? -static_cast<Time>(quantity->value) : static_cast<Time>(quantity->value);
}

std::uint64_t parse_size(std::string_view text) {
  const auto quantity = read_quantity(lower_case(text), kSizeUnits);
  if (!quantity || quantity->value == kHugeQuantity) {
    fail(ErrorCode::bad_request, "'{}' is not a size; write it as in 512M or 1.5G", printable(text));
  }
  return quantity->value;
}

}  // namespace rankscope
