#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/ascii.h"
#include "common/time.h"

namespace rankscope {

/// Nanoseconds with 18 decimals, so that a sum or a product is rounded only once.
struct FineTime {
  static constexpr std::uint64_t kOne = 1'000'000'000'000'000'000;

  Time whole = 0;  ///< Rounded down. Stops at plus or minus `kTimeLimit`, which are not valid times.
  std::uint64_t fraction = 0;

  /// To the nearest nanosecond, halves up.
  Time rounded() const { return whole + (fraction >= kOne / 2 ? 1 : 0); }
  FineTime plus(FineTime other) const {
    const bool carry = fraction + other.fraction >= kOne;
    return {whole + other.whole + (carry ? 1 : 0), fraction + other.fraction - (carry ? kOne : 0)};
  }
  FineTime times(std::int64_t factor) const;
};

/// Reads all of `text` ("12", "-.5", "6.3e+03") and multiplies it by ten to the `power`, which is from 0 to
/// 18, without passing through a double. False if it is no number.
bool parse_decimal(std::string_view text, int power, FineTime& result);

/// These read all of `text`, or give nothing.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_finite(std::string_view text);

}  // namespace rankscope
