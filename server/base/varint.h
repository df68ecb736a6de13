#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

namespace rankscope {

inline constexpr std::size_t kLongestVarint = 9;

/// A varint of n <= 8 bytes is (2 * value + 1) << (n - 1), so one load reads it without a loop.
/// Values above 56 bits are a zero byte and eight more. Needs kLongestVarint bytes of room.
[[gnu::always_inline]] inline char* put_varint(char* out, std::uint64_t value) {
  if (value < 0x80) {
    *out = static_cast<char>(2 * value + 1);
    return out + 1;
  }
  const unsigned size = (static_cast<unsigned>(std::bit_width(value)) + 6) * 37 >> 8;  // Divides by 7.
  if (size > 8) [[unlikely]] {
    *out = 0;
    std::memcpy(out + 1, &value, 8);
    return out + 9;
  }
  const std::uint64_t word = (2 * value + 1) << (size - 1);
  std::memcpy(out, &word, 8);
  return out + size;
}

/// May load kLongestVarint bytes.
[[gnu::always_inline]] inline std::uint64_t get_varint(const char*& in) {
  // Most fields nearly always take one byte. The processor then guesses where the next begins, and goes on.
  if ((*in & 1) != 0) return static_cast<unsigned char>(*in++) >> 1;
  std::uint64_t word = 0;
  std::memcpy(&word, in, 8);
  if ((word & 0xff) == 0) [[unlikely]] {
    std::memcpy(&word, in + 1, 8);
    in += 9;
    return word;
  }
  const int size = std::countr_zero(word) + 1;
  in += size;
  return word << (64 - 8 * size) >> (64 - 7 * size);
}

/// Writes how far `value` lies from `base`, in either direction, and makes it the new `base`.
[[gnu::always_inline]] inline char* put_difference(char* out, std::uint64_t value, std::uint64_t& base) {
  const std::uint64_t difference = value - std::exchange(base, value);
  return put_varint(out, difference << 1 ^ -(difference >> 63));
}

[[gnu::always_inline]] inline std::uint64_t get_difference(const char*& in, std::uint64_t& base) {
  const std::uint64_t zigzag = get_varint(in);
  return base += zigzag >> 1 ^ -(zigzag & 1);
}

}  // namespace rankscope
