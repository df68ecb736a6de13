#include "server/formats/input/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace rankscope {
namespace {

__extension__ using Wide = __int128;

constexpr int kFineDigits = 18;
constexpr auto kPowersOfTen = [] {
  std::array<std::uint64_t, kFineDigits + 2> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

Time saturated(Wide time) { return static_cast<Time>(std::clamp<Wide>(time, -kTimeLimit, kTimeLimit)); }

/// Appends the digits at `at` to `value`, eight at a time where it can, and returns their end.
inline const char* accumulate_digits(const char* at, const char* end, std::uint64_t& value) {
  for (; std::endian::native == std::endian::little && end - at >= 8; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, 8);
    word ^= 0x3030303030303030;
    if (((word + 0x7676767676767676) | word) & 0x8080808080808080) break;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    value = value * 100'000'000 + ((word * 10'000 + (word >> 32)) & 0xffffffff);
  }
  for (; at < end && is_digit(*at); ++at) value = value * 10 + (*at - '0');
  return at;
}

/// The usual case: no sign, no exponent, and whole nanoseconds that fit a word.
bool parse_plain(std::string_view text, int power, FineTime& result) {
  const char* const end = text.data() + text.size();
  std::uint64_t value = 0;
  const char* const point = accumulate_digits(text.data(), end, value);
  const std::ptrdiff_t digits = point - text.data();
  const std::ptrdiff_t decimals = point == end ? 0 : end - point - 1;
  if (digits == 0 || digits + power > kFineDigits + 1 || decimals > power) return false;
  if (point != end && (*point != '.' || accumulate_digits(point + 1, end, value) != end)) return false;
  result = {static_cast<Time>(std::min<std::uint64_t>(value * kPowersOfTen[power - decimals], kTimeLimit)),
            0};
  return true;
}

/// Removes a sign from `text`, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<std::int64_t> parse_exponent(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  const auto exponent = parse_integer(text.substr(text.substr(1).starts_with('+') ? 2 : 1));
  if (!exponent) return std::nullopt;
  return std::clamp<std::int64_t>(*exponent, INT32_MIN, INT32_MAX);
}

[[gnu::noinline]] bool parse_general(std::string_view text, int power, FineTime& result) {
  const bool negative = take_sign(text);
  const std::string_view integer = take_digits(text);
  if (text.starts_with('.')) text.remove_prefix(1);
  const std::string_view decimals = take_digits(text);
  const auto exponent = parse_exponent(text);
  if (!exponent || (integer.empty() && decimals.empty())) return false;

  Wide whole = 0;
  std::uint64_t fraction = 0;
  std::int64_t place = std::ssize(integer) + power + *exponent;
  for (const std::string_view digits : {integer, decimals}) {
    for (const char digit : digits) {
      if (--place >= 0) {
        whole += Wide{digit - '0'} * kPowersOfTen[std::min<std::int64_t>(place, kFineDigits + 1)];
      } else if (place >= -kFineDigits) {
        fraction += (digit - '0') * kPowersOfTen[kFineDigits + place];
      }
    }
  }
  const bool borrow = negative && fraction > 0;
  result = {saturated(negative ? -whole - (borrow ? 1 : 0) : whole),
            borrow ? FineTime::kOne - fraction : fraction};
  return true;
}

}  // namespace

FineTime FineTime::times(std::int64_t factor) const {
  const Wide parts = Wide{fraction} * factor;
  return {saturated(Wide{whole} * factor + parts / kOne), static_cast<std::uint64_t>(parts % kOne)};
}

bool parse_decimal(std::string_view text, int power, FineTime& result) {
  return parse_plain(text, power, result) || parse_general(text, power, result);
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return number_from<std::int64_t>(text); }

std::optional<double> parse_finite(std::string_view text) {
  const auto value = number_from<double>(text.substr(text.starts_with('+') ? 1 : 0));
  return value && std::isfinite(*value) ? value : std::nullopt;
}

}  // namespace rankscope
